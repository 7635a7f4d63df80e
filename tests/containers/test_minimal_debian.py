"""`make` for an ordinary user, on a Debian that has no Python, no certificates and no package lists."""

import io
import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.checkout import copy_checkout
from tests.harness import wait_until

pytestmark = pytest.mark.containers

IMAGE = "debian:13-slim"
USER = "operator1"
CHECKOUT = f"/home/{USER}/databus"
BUNDLE = "/host-certificates.crt"
PATIENCE_S = 600
MQTT, REDIS = 1883, 6379
SERVICES = {"mosquitto", "redis-server", "rabbitmq-server", "epmd"}
POLICY, ALLOW_ALL = "/usr/sbin/policy-rc.d", "#!/bin/true"
# An image forbids packages to start services. This makes it a machine in runlevel 2, where they do.
BOOT = f"""
rm -f {POLICY}
touch /sbin/init
printf '#!/bin/sh\\necho N 2\\n' > /sbin/runlevel
chmod +x /sbin/runlevel
"""
FETCH = "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode())"


class Machine:
    def __init__(self, container):
        self.container = container

    def run(self, script, user="root", check=True):
        command = ["docker", "exec", "--user", user, "--workdir", CHECKOUT, self.container, "sh", "-ec", script]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE_S)
        assert done.returncode == 0 or not check, done.stdout
        return done

    def add(self, *packages):
        """Install them as the machine's owner would have, some time ago."""
        self.run(f"apt-get update -qq; apt-get install -qq --no-install-recommends {' '.join(packages)}")
        self.run("rm -rf /var/lib/apt/lists/*")

    def listening(self):
        sockets = self.run("cat /proc/net/tcp*").stdout
        return {int(port, 16) for port in re.findall(r":(\w{4}) \w+:0000 0A ", sockets)}

    def enabled(self):
        """The servers that either systemd or System V init would start at boot."""
        links = self.run("find /etc/systemd/system/*.wants /etc/rc?.d -type l ! -name 'K*'").stdout.split()
        return SERVICES & {re.sub(r"^S\d\d", "", Path(link).stem) for link in links}

    def feed(self, name):
        url = f"http://127.0.0.1:8000/feed/realtime/{name}.json"
        done = self.run(f".venv/bin/python -c '{FETCH}' {url}", USER, check=False)
        return json.loads(done.stdout) if done.returncode == 0 else {}


def checkout_as_tar(scratch):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(copy_checkout(scratch), ".")
    return archive.getvalue()


@pytest.fixture
def debian(tmp_path):
    options = ["--detach", "--init", "--workdir", CHECKOUT, "--env", "DEBIAN_FRONTEND=noninteractive"]
    options += ["--tmpfs", f"/home/{USER}:exec"]  # an engine is slow to write and delete so many small files
    if bundle := os.environ.get("SSL_CERT_FILE"):
        options += ["--volume", f"{bundle}:{BUNDLE}:ro", f"--env=SSL_CERT_FILE={BUNDLE}", f"--env=PIP_CERT={BUNDLE}"]
    start = ["docker", "run", *options, IMAGE, "sleep", str(3 * PATIENCE_S)]
    container = subprocess.run(start, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    try:
        unpack = ["docker", "exec", "--interactive", container, "tar", "-x"]
        subprocess.run(unpack, input=checkout_as_tar(tmp_path), check=True)
        machine = Machine(container)
        machine.run(f"{BOOT}\nuseradd {USER}; chown -R {USER}: /home/{USER}")
        machine.run("echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/no-fsync")
        yield machine
    finally:
        subprocess.run(["docker", "rm", "--force", "--volumes", container], stdout=subprocess.DEVNULL)


def test_make_demo_uses_sudo_once_and_puts_buses_in_the_feeds(debian):
    debian.add("make", "sudo")
    debian.run(f"printf 'Defaults logfile=/var/log/sudo\\n{USER} ALL=NOPASSWD: ALL\\n' > /etc/sudoers.d/{USER}")

    debian.run("(make demo || echo make has ended) > ~/output 2>&1 &", USER)

    def output():
        return debian.run("cat ~/output", USER).stdout

    wait_until(lambda: re.search("Databús is running|make has ended", output()), "make demo", PATIENCE_S, output)
    assert "Databús is running" in output()
    for name in ("vehicle_positions", "trip_updates"):
        wait_until(lambda name=name: debian.feed(name).get("entity"), f"buses in {name}", clue=output)
    assert debian.run("cat /var/log/sudo").stdout.count("COMMAND=") == 1

    # Ctrl-C would reach `databus up`, which is the parent of every service.
    pid = "$(cat ~/.local/share/databus/demo/run/orchestrator.pid)"
    debian.run(f"kill $(cut -d ' ' -f 4 /proc/{pid}/stat)", USER)
    wait_until(lambda: not debian.listening(), "every port closing", clue=debian.listening)
    assert debian.enabled() == set()
    debian.run(f"test ! -e {POLICY}")

    # The system's Mosquitto can still be had, and on this machine it does take the port.
    debian.run("update-rc.d mosquitto enable; invoke-rc.d mosquitto start")
    wait_until(lambda: MQTT in debian.listening(), "the system's Mosquitto starting")


def test_without_sudo_one_printed_command_is_enough_and_spares_the_owners_redis(debian):
    debian.add("make", "redis-server")
    wait_until(lambda: debian.listening() == {REDIS}, "apt starting the owner's Redis")
    owners_redis = debian.run("cat /run/redis/redis-server.pid").stdout
    debian.run(f"echo '{ALLOW_ALL}' > {POLICY}; chmod +x {POLICY}")

    refused = debian.run("make demo", USER, check=False)
    assert refused.returncode != 0
    [command] = re.findall(r"^    (\S.*)$", refused.stdout, re.MULTILINE)
    debian.run(f"cd /; {command}")

    assert (debian.listening(), debian.enabled()) == ({REDIS}, {"redis-server"})
    assert debian.run("cat /run/redis/redis-server.pid").stdout == owners_redis
    assert debian.run(f"cat {POLICY}*").stdout.strip() == ALLOW_ALL
    debian.run("UV_NO_DEV=1 make install", USER)
