package io.github.ulda4j.e2e;

import static io.github.ulda4j.e2e.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** However a connection ends, neither our maps and timers nor the libraries' keep any of it. */
class GarbageTest {
  private static final List<String> PER_CONNECTION =
      List.of(
          "io.github.ulda4j.internal.session.Session",
          "io.github.ulda4j.jetty.internal.transport.Connection",
          "io.github.ulda4j.jetty.internal.engine.EngineSession",
          "io.socket.engineio.server.EngineIoSocket",
          "io.socket.socketio.server.SocketIoClient",
          "io.socket.socketio.server.SocketIoSocket");
  private static final String TIMER =
      "java.util.concurrent.ScheduledThreadPoolExecutor$ScheduledFutureTask";

  @RegisterExtension final Rig rig = new Rig();

  /** Collects the garbage, and counts what is left of each class. */
  private static Map<String, Integer> liveInstances() throws JMException {
    String histogram =
        (String)
            ManagementFactory.getPlatformMBeanServer()
                .invoke(
                    new ObjectName("com.sun.management:type=DiagnosticCommand"),
                    "gcClassHistogram",
                    new Object[] {null},
                    new String[] {String[].class.getName()});
    return Pattern.compile("\\d+: +(\\d+) +\\d+ +(\\S+)")
        .matcher(histogram)
        .results()
        .collect(
            Collectors.toMap(
                row -> row.group(2), row -> Integer.valueOf(row.group(1)), Integer::sum));
  }

  @Test
  void closedConnectionsAreGarbageAndFramesLeaveNoTimers() throws Exception {
    OwnedRecord large = rig.stored(Rig.MIB + 1);
    Map<String, Integer> before = liveInstances();
    List<RawClient> clients = new ArrayList<>();
    for (Transport transport : List.of(Transport.WEBSOCKET, Transport.POLLING)) {
      clients.addAll(List.of(rig.open(transport), busy(transport, large)));
      for (String last : List.of("1", "41", "9")) {
        RawClient client = busy(transport, large);
        client.send(last);
        client.rest();
      }
      RawClient refused = rig.open(transport);
      refused.send("40/admin,");
      refused.next();
      clients.add(refused);
      RawClient stalled = rig.raw(transport);
      stalled.sendUnfinished("42", 1000);
      clients.add(stalled);
    }
    for (String last : List.of("5", "?", "")) {
      RawPolling polling = rig.polling();
      polling.postStatus();
      RawWebSocket socket = rig.requestWebSocket(polling.sid());
      socket.send("2probe");
      socket.receive();
      if (!last.isEmpty()) {
        socket.send(last);
      }
      clients.addAll(List.of(polling, socket));
    }

    Map<String, Integer> during = liveInstances();
    PER_CONNECTION.forEach(type -> assertThat(during.get(type)).as(type).isPositive());
    assertThat(during.get(TIMER)).isLessThan(before.getOrDefault(TIMER, 0) + 100);

    for (RawClient client : clients) {
      client.close();
    }
    rig.awaitUsed(Limit.CONNECTIONS, 0);
    eventually(
        () -> {
          Map<String, Integer> after = liveInstances();
          PER_CONNECTION.forEach(
              type ->
                  assertThat(after.getOrDefault(type, 0))
                      .as(type)
                      .isLessThanOrEqualTo(before.getOrDefault(type, 0)));
        });
  }

  /** Connects a client that has sent many frames, and has a subscription, a pin and an upload. */
  private RawClient busy(Transport transport, OwnedRecord large) throws IOException {
    RawClient client = rig.raw(transport);
    client.send(Collections.nCopies(200, "3").toArray());
    assertThat(client.call("transfer", Map.of("kind", "read", "resourceId", large, "offset", 0)))
        .contains("total");
    assertThat(client.call("transfer", Map.of("kind", "begin", "action", "update", "count", 1)))
        .contains("token");
    return client;
  }
}
