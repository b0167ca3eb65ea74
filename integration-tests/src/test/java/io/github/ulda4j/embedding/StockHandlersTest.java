package io.github.ulda4j.embedding;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Transport;
import io.github.ulda4j.testkit.UldaClient;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.handler.BufferedResponseHandler;
import org.eclipse.jetty.server.handler.QoSHandler;
import org.eclipse.jetty.server.handler.StatisticsHandler;
import org.eclipse.jetty.server.handler.ThreadLimitHandler;
import org.eclipse.jetty.server.handler.gzip.GzipHandler;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Jetty's own handlers that wrap a request, its response or its stream may stand in front. */
@ParameterizedClass
@EnumSource(Transport.class)
class StockHandlersTest {
  @RegisterExtension final Host host = new Host();
  @Parameter Transport transport;

  @SuppressWarnings("removal") // Its successor is not in Jetty 12.0.
  static Stream<Named<Supplier<Handler.Singleton>>> handlers() {
    return Stream.of(
        Named.of("gzip", GzipHandler::new),
        Named.of("buffered responses", BufferedResponseHandler::new),
        Named.of("quality of service", QoSHandler::new),
        Named.of("statistics", StatisticsHandler::new),
        Named.of("thread limit", ThreadLimitHandler::new));
  }

  @ParameterizedTest
  @MethodSource("handlers")
  void smallAndLargeChangesReachAWatcher(Supplier<Handler.Singleton> stock) {
    Handler.Singleton front = stock.get();
    front.setHandler(Host.ulda().build().handler());
    host.start(front);
    UldaClient writer = connect();
    UldaClient watcher = connect();
    OwnedRecord record = writer.create(OwnedRecord.random(16));
    watcher.read(record.id());

    for (int size : new int[] {1, 100_000, 2 << 20}) {
      writer.update(record.advance(new byte[size]));

      assertThat(watcher.awaitChange().updated()).containsExactly(record.current());
    }
  }

  private UldaClient connect() {
    UldaClient client = host.connect(host.client("").transport(transport));
    if (transport == Transport.UPGRADE) {
      client.awaitUpgrade();
    }
    return client;
  }
}
