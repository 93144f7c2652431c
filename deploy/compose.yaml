# From the repository's root, with the tokens and SOMMELIER_WORKER__TOKEN in .env:
#   docker compose --file deploy/compose.yaml --env-file .env up --detach
name: sommelier
services:
  bot:
    build: { context: .., dockerfile: deploy/Dockerfile, target: bot }
    env_file: ../.env
    environment:
      SOMMELIER_WORKER__URL: http://worker:8765
      SOMMELIER_MONITORING__HOST: 0.0.0.0 # for other containers: no port is published
      SOMMELIER_MONITORING__PORT: 9464
      SOMMELIER_MONITORING__JSON_LOGS: "true"
    volumes: ["bot:/data"]
    depends_on:
      worker: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/healthz')"]
    stop_grace_period: 50s
    restart: unless-stopped # the bot paces its own sign-ins to Discord, and keeps count in /data
  worker:
    build: { context: .., dockerfile: deploy/Dockerfile, target: worker }
    environment:
      SOMMELIER_WORKER__TOKEN: ${SOMMELIER_WORKER__TOKEN:?Put a long random secret in .env}
    volumes: ["worker:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8765/healthz')"]
      interval: 5s
    restart: unless-stopped
    # gpus: all
volumes:
  bot:
  worker:
