# From the repository's root: docker build -f examples/agones/Dockerfile -t tickwire-match .
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p agones-example

FROM debian:bookworm-slim
COPY --from=build /source/target/release/agones-example /usr/local/bin/
USER 65532:65532
EXPOSE 7777/udp 9090/tcp
# No shell is in between, so the server itself gets SIGTERM.
ENTRYPOINT ["agones-example", "--address", "0.0.0.0:7777", "--metrics", "0.0.0.0:9090"]
CMD ["--keys", "/keys/token-public.pem"]
