package io.github.ulda4j.benchmarks;

/**
 * What one run does. Each component is an option of the same name.
 *
 * @param port the server's port
 * @param otherPort a second server, which gets the watchers, or otherwise every other connection
 * @param pid the server's process, for its CPU time and heap; 0 if unknown
 * @param database the JDBC URL of the server's database, for the workload that locks rows
 * @param transport {@code websocket} or {@code polling}
 * @param tls whether to connect through TLS, trusting the JVM's trust store
 * @param batch records in each command
 * @param sets how many such batches a connection owns and visits in turn
 * @param depth how many commands a connection has under way, at most {@code sets}
 * @param payload bytes in each record
 * @param records how many other records are stored first
 * @param subscriptions how many other records each connection watches
 * @param pause milliseconds between one operation of a connection and its next
 * @param interval milliseconds between the starts of a connection's operations; 0 for no schedule
 * @param turns how many generators take turns, so that each has the machine to itself
 * @param turn which of those turns is this one's, from 0
 * @param background whether to say when the work has begun, and go on until standard input ends
 * @param heapEvery seconds between measurements of the server's live heap; 0 for none
 */
record Plan(
    int port,
    int otherPort,
    int pid,
    String database,
    String workload,
    String transport,
    boolean tls,
    int connections,
    int batch,
    int sets,
    int depth,
    int payload,
    int records,
    int subscriptions,
    int pause,
    int interval,
    int warmup,
    int seconds,
    int turns,
    int turn,
    boolean background,
    int heapEvery) {

  static Plan parse(String[] args) {
    Options options = new Options(args);
    int port = options.number("port", 3000);
    Plan plan =
        new Plan(
            port,
            options.number("otherPort", port),
            options.number("pid", 0),
            options.text("database", ""),
            options.text("workload", "update"),
            options.text("transport", "websocket"),
            options.flag("tls"),
            options.number("connections", 100),
            options.number("batch", 1),
            options.number("sets", 1),
            options.number("depth", 1),
            options.number("payload", 1024),
            options.number("records", 0),
            options.number("subscriptions", 0),
            options.number("pause", 0),
            options.number("interval", 0),
            options.number("warmup", 10),
            options.number("seconds", 5),
            options.number("turns", 1),
            options.number("turn", 0),
            options.flag("background"),
            options.number("heapEvery", 0));
    options.requireAllTaken();
    return plan;
  }

  Endpoint endpoint() {
    return new Endpoint(port, transport, tls);
  }

  Endpoint otherEndpoint() {
    return new Endpoint(otherPort, transport, tls);
  }
}
