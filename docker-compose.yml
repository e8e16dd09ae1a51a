# The production shape. Put POSTGRES_PASSWORD, NIGHTDESK_ENCRYPTION_KEY and ANTHROPIC_API_KEY in the
# environment or in .env, and then:
#
#   docker compose up --detach --wait
#   docker compose exec serve nightdesk init --name "Your company" --email you@example.com
name: nightdesk

x-nightdesk: &nightdesk
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Any other setting can go there too.
  env_file: [{ path: .env, required: false }]
  environment:
    NIGHTDESK_DATABASE_URL: postgresql://nightdesk@postgres:5432/nightdesk
    # Kept out of the URL, so that it may hold any character.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    NIGHTDESK_REDIS_URL: redis://redis:6379/0
    NIGHTDESK_ENCRYPTION_KEY: ${NIGHTDESK_ENCRYPTION_KEY:?choose a secret of 32 characters or more, and keep a copy}
    # These are passed on when they are set. Without a key, events wait.
    ANTHROPIC_API_KEY:
    ANTHROPIC_BASE_URL:
    NIGHTDESK_MODEL:

x-long-running: &long-running
  <<: *nightdesk
  restart: unless-stopped
  # Time for a model turn in flight to finish.
  stop_grace_period: 60s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: nightdesk
      POSTGRES_DB: nightdesk
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *probe
      # Over TCP, because the image's first-run server answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, nightdesk]

  redis:
    image: redis:7
    restart: unless-stopped
    # Its messages only wake processes, so nothing needs to be saved.
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *probe
      test: [CMD, redis-cli, -h, 127.0.0.1, -p, "6379", -e, ping]

  migrate:
    <<: *nightdesk
    command: [nightdesk, migrate]
    depends_on:
      postgres: { condition: service_healthy }

  serve:
    <<: *long-running
    command: [nightdesk, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *probe
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz")

  worker:
    <<: *long-running
    command: [nightdesk, worker]
    healthcheck:
      <<: *probe
      interval: 30s
      test: [CMD, nightdesk, worker, --check]

volumes:
  database:
