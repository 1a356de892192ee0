FROM rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /out && mkdir /out/key

# No shell and no Postgres: the image needs DATABASE_URL.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /out/bin/turnaround /usr/local/bin/turnaround
COPY --from=build --chown=65532:65532 /out/key /var/lib/turnaround
USER 65532:65532
ENV TURNAROUND_LISTEN=0.0.0.0:7878 TURNAROUND_LOG_FORMAT=json TURNAROUND_KEY_FILE=/var/lib/turnaround/secret.key
EXPOSE 7878
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m CMD ["turnaround", "health"]
ENTRYPOINT ["turnaround"]
CMD ["serve"]
