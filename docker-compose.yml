# Turnaround and its Postgres. Both read `.env` beside this file: see docs/operations.md.
name: turnaround

services:
  app:
    build: .
    env_file: .env
    environment:
      DATABASE_URL: postgres://turnaround@postgres/turnaround
      # Until the server has sign-in, it serves only /setup, to whoever has the code in its log.
      TURNAROUND_SETUP: ${TURNAROUND_SETUP:-true}
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ports:
      - ${TURNAROUND_PORT:-127.0.0.1:7878}:7878
    depends_on:
      postgres:
        condition: service_healthy
    volumes:
      - key:/var/lib/turnaround
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  postgres:
    image: postgres:18
    command: postgres -c shared_buffers=512MB -c work_mem=48MB -c max_wal_size=2GB -c random_page_cost=1.1
    environment:
      POSTGRES_USER: turnaround
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    shm_size: 512mb
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=turnaround]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

volumes:
  key:
  postgres:
