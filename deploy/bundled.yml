# Compose has no conditions, so each server in docker-compose.yml extends one of these, by a name that ends in
# -replaced when .env names a server of your own in its place.
services:
  server:
    scale: 1
  server-replaced:
    scale: 0
