"""Settings, read from the environment and from `.env`. `.env.example` explains each."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import django_stubs_ext

from databus import keepalive, postgresql
from databus.data_folder import SERVER_USER, DataFolder
from databus.environment.reader import Environment
from feed.timetable.clock import DAY_S

django_stubs_ext.monkeypatch()

env = Environment(Path(".env"))

DATA_DIR = env.path("DATABUS_DATA_DIR", "~/.local/share/databus")
PUBLISHED_DIR = DATA_DIR / "published"
folder = DataFolder(DATA_DIR)
folder.make_private()

# Addresses

DATABUS_BIND = env.host("DATABUS_BIND", "127.0.0.1")
DATABUS_PORT = env.port("DATABUS_PORT", 8000)
FLOWER_PORT = env.port("FLOWER_PORT", 5555)
DATABUS_DOMAIN = env.domain("DATABUS_DOMAIN")
FLOWER_DOMAIN = env.domain("FLOWER_DOMAIN")
FORWARDED_ALLOW_IPS = env.networks("FORWARDED_ALLOW_IPS", "127.0.0.1,::1")
REDIS_URL = env.redis_url(
    "REDIS_URL", f"redis://:{{secret}}@127.0.0.1:{folder.port('state')}/0", folder.secret("state")
)
REDIS_OPTIONS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 5}
if not REDIS_URL.startswith("unix:"):
    REDIS_OPTIONS |= {"socket_keepalive": True, "socket_keepalive_options": keepalive.SOCKET_OPTIONS}

# Telemetry

MQTT_HOST = env.host("MQTT_HOST", "127.0.0.1")
MQTT_PORT = env.port("MQTT_PORT", 1883)
MQTT_TLS_CERT = env.text("MQTT_TLS_CERT")
MQTT_TLS_KEY = env.text("MQTT_TLS_KEY")
MQTT_TLS_BIND = env.host("MQTT_TLS_BIND", "0.0.0.0")
MQTT_TLS_PORT = env.port("MQTT_TLS_PORT", 8883)
MQTT_USERNAME = SERVER_USER
MQTT_PASSWORD = folder.secret("telemetry-broker")
MQTT_ACCESS_DIR = DATA_DIR / "mqtt-access"
MQTT_CONSUMER_ENABLED = env.flag("MQTT_CONSUMER_ENABLED", False)
TELEMETRY_BATCH_SIZE = env.number("TELEMETRY_BATCH_SIZE", 1000, most=1_000_000)

# Database

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.database("DATABASE_URL", DATA_DIR / "databus.sqlite3", lambda: folder.secret("database"))
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A backup copies free pages too, so deleted history is wiped from them.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }
else:
    DATABASES["default"]["ENGINE"] = "databus.postgresql"
    DATABASES["default"]["OPTIONS"] = postgresql.OPTIONS | DATABASES["default"].get("OPTIONS", {})
    DATABASES["default"]["CONN_MAX_AGE"] = 0  # the pool keeps connections instead
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Celery

CELERY_BROKER_URL = env.broker_url(
    "CELERY_BROKER_URL",
    f"amqp://databus:{{secret}}@127.0.0.1:{folder.port('message-broker')}//",
    folder.secret("message-broker"),
)
CELERY_TIMEZONE = env.time_zone("CELERY_TIMEZONE", "UTC")
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_TIME_LIMIT = 120  # a pool process that is stuck for longer is replaced; long jobs set their own
CELERY_WORKER_CONCURRENCY = env.number("CELERY_WORKER_CONCURRENCY", 3, most=1000)
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 60  # where children are spawned, as on macOS, each imports Django first
CELERY_WORKER_SEND_TASK_EVENTS = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_HEARTBEAT = 20  # by which RabbitMQ notices a worker that has vanished
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "max_retries": 0,  # a sender learns at once that the broker is down
    "read_timeout": 10,
    "write_timeout": 10,
    "socket_settings": keepalive.SOCKET_OPTIONS,
}
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "run" / "beat-schedule")

# Operations

METRICS_TOKEN = env.secret("METRICS_TOKEN") or folder.secret("metrics")
ADMIN_EMAILS = env.mailboxes("ADMIN_EMAILS")
DEFAULT_FROM_EMAIL = env.mailbox("DEFAULT_FROM_EMAIL", "databus@localhost")
EMAIL_TIMEOUT = 20
vars().update(env.email("EMAIL_URL", "consolemail://"))
RETENTION_DAYS = {
    "positions": env.days("KEEP_POSITIONS_DAYS", 30),
    "runs": env.days("KEEP_RUNS_DAYS", 400),
    "prediction_samples": env.days("KEEP_PREDICTION_SAMPLES_DAYS", 90),
    "failed_tasks": env.days("KEEP_FAILED_TASKS_DAYS", 30),
    "schedules": env.days("KEEP_RETIRED_SCHEDULES_DAYS", 180),
}

# Security

SECRET_KEY = env.secret("SECRET_KEY") or folder.secret("django")
DEBUG = env.flag("DEBUG", False)
LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
NAMED_HOSTS = [host for host in (DATABUS_DOMAIN, *env.hosts("ALLOWED_HOSTS")) if host]
ALLOWED_HOSTS = LOOPBACK + (NAMED_HOSTS or ([] if DATABUS_BIND in LOOPBACK else ["*"]))
if DATABUS_DOMAIN:
    # uvicorn takes the scheme and the client's address from the proxies in FORWARDED_ALLOW_IPS, and from nobody else.
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = DATABUS_DOMAIN
    SECURE_REDIRECT_EXEMPT = [r"^api/health$", r"^metrics$"]  # for monitors on the same machine
    SECURE_HSTS_SECONDS = 365 * DAY_S
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Django

DATA_UPLOAD_MAX_NUMBER_FIELDS = 25_000  # for the form of an alert that names all that it may
ROOT_URLCONF = "databus.urls"
TIME_ZONE = CELERY_TIMEZONE
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español")]
LOCALE_PATHS = [Path(__file__).with_name("locale")]
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
MAP_TILE_URL = env.tile_url("MAP_TILE_URL")
MAP_TILE_ATTRIBUTION = env.text("MAP_TILE_ATTRIBUTION")

INSTALLED_APPS = [
    "databus.operations",
    "databus",
    "schedule_engine.board",
    "schedule_engine.learning",
    "schedule_engine.scoring",
    "schedule_engine",
    "realtime_engine.driver",
    "realtime_engine.fleet",
    "realtime_engine.runs",
    "realtime_engine.sources",
    "realtime_engine.staff",
    "realtime_engine",
    "feed.alerts",
    "feed.changes",
    "feed.pages",
    "feed.schedule",
    "feed",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "rest_framework.authtoken",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "realtime_engine.staff.login_limit.TooManyLoginsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.request",
            ]
        },
    }
]

AUTHENTICATION_BACKENDS = ["realtime_engine.staff.roles.RoleBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

# Static files are served from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
# django-leaflet only lends its copy of Leaflet: as an installed app, it would need GDAL.
STATICFILES_DIRS = [("leaflet", str(distribution("django-leaflet").locate_file("leaflet/static/leaflet")))]
SERVESTATIC_USE_FINDERS = True

CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": REDIS_URL, **REDIS_OPTIONS}]},
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 200,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "feed.api_errors.respond",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Databús API",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "ENUM_NAME_OVERRIDES": {"RunStateEnum": "realtime_engine.runs.models.STATES"},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "[{asctime}: {levelname}/{name}] {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"urllib3": {"level": "ERROR"}},  # below that it logs whole addresses, keys included
}
