package io.github.ulda4j.benchmarks;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.ToIntBiFunction;

/**
 * What one run does. Each component is an option of the same name.
 *
 * @param port the server's port
 * @param otherPort a second server, which gets the watchers, or otherwise every other connection
 * @param pid the server's process, for its CPU time and heap; 0 if unknown
 * @param transport {@code websocket} or {@code polling}
 * @param batch records in each command
 * @param payload bytes in each record
 * @param records how many other records are stored first
 * @param subscriptions how many other records each connection watches
 * @param pause milliseconds between one operation of a connection and its next
 * @param heapEvery seconds between measurements of the server's live heap; 0 for none
 */
record Plan(
    int port,
    int otherPort,
    int pid,
    String workload,
    String transport,
    int connections,
    int batch,
    int payload,
    int records,
    int subscriptions,
    int pause,
    int warmup,
    int seconds,
    int heapEvery) {

  static Plan parse(String[] args) {
    Map<String, String> given = new HashMap<>();
    for (int i = 0; i < args.length; i += 2) {
      given.put(args[i].replaceFirst("^--", ""), i + 1 < args.length ? args[i + 1] : "");
    }
    BiFunction<String, String, String> text =
        (name, preset) -> Objects.requireNonNullElse(given.remove(name), preset);
    ToIntBiFunction<String, Integer> number =
        (name, preset) -> Integer.parseInt(text.apply(name, preset.toString()));
    int port = number.applyAsInt("port", 3000);
    Plan plan =
        new Plan(
            port,
            number.applyAsInt("otherPort", port),
            number.applyAsInt("pid", 0),
            text.apply("workload", "update"),
            text.apply("transport", "websocket"),
            number.applyAsInt("connections", 100),
            number.applyAsInt("batch", 1),
            number.applyAsInt("payload", 1024),
            number.applyAsInt("records", 0),
            number.applyAsInt("subscriptions", 0),
            number.applyAsInt("pause", 0),
            number.applyAsInt("warmup", 10),
            number.applyAsInt("seconds", 5),
            number.applyAsInt("heapEvery", 0));
    if (!given.isEmpty()) {
      throw new IllegalArgumentException("unknown options: " + given.keySet());
    }
    return plan;
  }
}
