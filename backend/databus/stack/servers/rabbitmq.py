"""RabbitMQ, the `message-broker` service, kept apart from any other RabbitMQ on the machine."""

import json
from functools import partial

from databus.data_folder import LOOPBACK, SERVER_USER, DataFolder
from databus.stack.service import Package, ServiceSpec, listens

NAME = "message-broker"
PORT_MAPPER = "erlang-port-mapper"
DISTRIBUTION = "erlang-distribution"
PACKAGE = Package(
    ("rabbitmq-server", "erl", "epmd"), conda="rabbitmq-server>=4,<5", apt="rabbitmq-server", brew="rabbitmq"
)

# With definitions to load, RabbitMQ creates no guest user, and takes up a changed password at each start.
CONFIGURATION = """\
listeners.tcp.default = {bind}:{port}
distribution.listener.interface = 127.0.0.1
load_definitions = $(HOME)/definitions.json
log.file = false
log.console = true
log.console.level = warning
vhost_restart_strategy = stop_node
"""
# Celery uses both. In this file, a RabbitMQ too old to have deprecated them ignores the setting.
ADVANCED = "[{rabbit, [{permit_deprecated_features, #{transient_nonexcl_queues => true, global_qos => true}}]}].\n"
# A full disk kills the log that holds RabbitMQ's users and queues. The broker would stay up and refuse every login, so
# this ends it, to be restarted like any service that dies. Erlang runs `.erlang` from its home folder when it starts.
# If room comes back for a moment, the log survives and only the users are lost, so it looks for ours as well.
WATCHDOG = f"""\
spawn(fun Watch() ->
    User = fun() ->
        try {{ok, _}} = rabbit_auth_backend_internal:lookup_user(<<"{SERVER_USER}">>) catch _:_ -> lost end
    end,
    Await = fun Await(10) -> ok; Await(Misses) -> receive _ -> ok after 1000 ->
        Await(case (catch rabbit:is_running()) == true andalso User() of lost -> Misses + 1; _ -> 0 end)
    end end,
    case whereis(ra_systems_sup) of
        undefined -> timer:sleep(1000), Watch();
        Logs -> monitor(process, Logs), Await(0), element(1, init:get_status()) == stopping orelse halt(1)
    end
end).
"""
# Two unpinned schedulers that sleep when idle, and tables sized for a handful of clients.
ERLANG_VM = "+S 2:2 +SDcpu 1:1 +SDio 2 +sbwt none +sbwtdcpu none +sbwtdio none +P 65536 +Q 8192 +pc unicode"


def service(folder: DataFolder, port: int, bind: str = LOOPBACK) -> ServiceSpec:
    definitions = {
        "vhosts": [{"name": "/"}],
        "users": [{"name": SERVER_USER, "password": folder.secret(NAME), "tags": []}],
        "permissions": [{"user": SERVER_USER, "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}],
    }
    home = folder.home(NAME)
    return ServiceSpec(
        NAME,
        ("rabbitmq-server",),
        PACKAGE,
        env={
            "HOME": str(home),
            "RABBITMQ_NODENAME": "databus@localhost",
            "RABBITMQ_CONFIG_FILE": str(home / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(home / "advanced.config"),
            "RABBITMQ_CONF_ENV_FILE": str(home / "rabbitmq-env.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(home / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(home / "data"),
            "RABBITMQ_LOG_BASE": str(home / "log"),
            "RABBITMQ_DIST_PORT": str(folder.port(DISTRIBUTION)),
            # The start script then becomes the VM instead of its parent, so the pid file names the broker itself.
            "RABBITMQ_ALLOW_INPUT": "true",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-noinput",
            "ERL_FLAGS": "-start_epmd false",  # Erlang's own would be a daemon that outlives us
            "ERL_EPMD_PORT": str(folder.port(PORT_MAPPER)),
            "ERL_CRASH_DUMP_SECONDS": "0",
        },
        home=home,
        files={
            "rabbitmq.conf": CONFIGURATION.format(bind=bind, port=port),
            "rabbitmq-env.conf": f"RABBITMQ_SERVER_ERL_ARGS='{ERLANG_VM}'\n",
            "advanced.config": ADVANCED,
            "definitions.json": json.dumps(definitions),
            "enabled_plugins": "[].\n",
            ".erlang": WATCHDOG,
        },
        is_ready=partial(listens, bind, port),
    )


def port_mapper(folder: DataFolder) -> ServiceSpec:
    """Erlang's epmd, without which RabbitMQ does not start."""
    port = folder.port(PORT_MAPPER)
    command = ("epmd", "-address", LOOPBACK, "-port", str(port))
    return ServiceSpec(PORT_MAPPER, command, PACKAGE, is_ready=partial(listens, LOOPBACK, port))
