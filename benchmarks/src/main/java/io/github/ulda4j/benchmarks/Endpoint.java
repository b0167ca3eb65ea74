package io.github.ulda4j.benchmarks;

/** A server on loopback, and how to talk to it. */
record Endpoint(int port, String transport, boolean tls) {}
