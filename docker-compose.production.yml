# Puts Databús on the internet: HTTPS on 443, MQTT over TLS on 8883, and nothing else but the redirect on 80.
# docs/deployment.md says how to use it.

x-domain: &domain ${DATABUS_DOMAIN:?set it in .env to the name that riders and trackers will use}
x-flower-domain: &flower-domain ${FLOWER_DOMAIN:?set it in .env to a second name, for Flower}

services:
  proxy:
    image: caddy:2.11
    restart: unless-stopped
    init: true
    logging:
      driver: local
    user: "10001:10001"
    environment:
      DATABUS_DOMAIN: *domain
      FLOWER_DOMAIN: *flower-domain
      XDG_CONFIG_HOME: /var/lib/databus/servers/proxy/config
      XDG_DATA_HOME: /var/lib/databus/servers/proxy
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - proxy:/var/lib/databus/servers/proxy:nocopy
    # IPv4 alone: Docker relays IPv6 clients from an address of its own, so they would share one login limit.
    ports:
      - 0.0.0.0:80:80
      - 0.0.0.0:443:443
    depends_on:
      configure: {condition: service_completed_successfully}
    healthcheck:
      test: netstat -ltn | grep -q ':443 '
      interval: 5s

  orchestrator:
    ports: !reset []
    environment:
      DATABUS_DOMAIN: *domain
      FLOWER_DOMAIN: *flower-domain
      DEBUG: "false"
      # With no port of its own, it hears from outside only through the proxy.
      FORWARDED_ALLOW_IPS: "*"

  task-monitoring:
    ports: !reset []

  telemetry-broker:
    # Links to the proxy's certificate, whose folder is named for its issuer. The broker's command watches for renewal.
    entrypoint:
      - sh
      - -c
      - |
        name=$$(echo "$$DATABUS_DOMAIN" | tr A-Z a-z)
        newest() { ls -t ../proxy/caddy/certificates/*/"$$name/$$name.crt" 2>/dev/null | head -n 1; }
        until [ -s "$$(newest)" ]; do
          echo "Waiting for the proxy to obtain a certificate for $$name"
          sleep 2
        done
        certificate=$$(newest)
        ln -sf "$$certificate" tls.crt
        ln -sf "$${certificate%.crt}.key" tls.key
        exec "$$@"
      - entrypoint
    environment:
      DATABUS_DOMAIN: *domain
    volumes:
      - proxy:/var/lib/databus/servers/proxy:ro,nocopy
    ports: !override
      - 0.0.0.0:${MQTT_TLS_PORT:-8883}:8883

  configure:
    environment:
      MQTT_TLS_BIND: 0.0.0.0
      MQTT_TLS_PORT: "8883"
      MQTT_TLS_CERT: /var/lib/databus/servers/telemetry-broker/tls.crt
      MQTT_TLS_KEY: /var/lib/databus/servers/telemetry-broker/tls.key
    volumes:
      - proxy:/var/lib/databus/servers/proxy

volumes:
  proxy:
