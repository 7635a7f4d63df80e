import argparse
import os
import signal
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connections

from databus.data_folder import DataFolder
from databus.stack import applications, first_start, local, packages, tls
from databus.stack.service import authority
from databus.stack.supervisor import Supervisor


class Command(BaseCommand):
    help = "Runs every service in the foreground, and restarts any that dies. Ctrl-C stops them all."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo-fleet", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *, demo_fleet: bool, **_: Any) -> None:
        folder = DataFolder(settings.DATA_DIR)
        with local.claim(folder) as lock:
            self.run(folder, lock, demo_fleet)

    def run(self, folder: DataFolder, lock: int, demo_fleet: bool) -> None:
        local.check_ports(settings.DATABUS_BIND, local.public_ports())
        local.allow_many_connections()
        servers = local.servers(folder)
        packages.require(server.package for server in servers if server.package)
        self.say(first_start.prepare() + "Starting Databús...")
        connections.close_all()
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy keeps a thread per core in every process
        with Supervisor(folder, holding=(lock,)) as supervisor:
            stop_on_signals(supervisor)
            supervisor.start(servers)
            supervisor.start([*local.own_services(folder), *([applications.demo_fleet()] if demo_fleet else [])])
            if not supervisor.stopping:
                self.say(directions(folder))
            supervisor.run()

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()


def stop_on_signals(supervisor: Supervisor) -> None:
    def stop(*_: object) -> None:
        supervisor.stopping = True

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup asks us to outlast the terminal
        signal.signal(signal.SIGHUP, stop)


def directions(folder: DataFolder) -> str:
    bind = settings.DATABUS_BIND
    domain, encrypted = settings.DATABUS_DOMAIN, tls.listener()
    site = f"https://{domain}" if domain else f"http://{authority(bind, settings.DATABUS_PORT)}"
    trackers = f"mqtt://{authority(bind if local.is_ours('MQTT_HOST') else settings.MQTT_HOST, settings.MQTT_PORT)}"
    if encrypted and local.is_ours("MQTT_HOST"):
        trackers += f" and mqtts://{authority(domain or encrypted.bind, encrypted.port)}"
    return f"""
Databús is running. Ctrl-C stops it.

  Map       {site}/
  Feeds     {site}/feed/realtime/vehicle_positions.json
            {site}/feed/realtime/trip_updates.json
  Admin     {site}/admin/
  API       {site}/api/docs/
  Health    {site}/api/health
  Trackers  {trackers}
  Flower    http://{authority(bind, settings.FLOWER_PORT)}/
            as {applications.FLOWER_USER}, with the password in {folder.root / "secrets" / applications.FLOWER}
  Logs      {folder.root / "logs"}
"""
