# From the repository's root: docker build -f deploy/Dockerfile -t plimsoll .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/LICENSE /source/NOTICE /usr/share/doc/plimsoll/
COPY --from=build /source/target/release/plimsoll /usr/local/bin/
USER 65532:65532
# No shell in between, so that SIGTERM reaches plimsoll and it hands the group back.
ENTRYPOINT ["plimsoll"]
CMD ["--help"]
