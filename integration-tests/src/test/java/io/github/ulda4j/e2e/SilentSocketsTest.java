package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.testkit.OwnedRecord;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sockets that fill the server's own port, and ask for nothing. */
class SilentSocketsTest {
  /** More than a server for two connections keeps open. */
  private static final int SOCKETS = 400;

  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(strings = {"", "GET /hea", "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"})
  void theyMakeWayForARequestAndNoClientIsHarmed(String allTheySay) throws Exception {
    OwnedRecord record = rig.stored();
    RawClient writer = rig.with(Limit.CONNECTIONS, 2).webSocket();
    RawPolling watcher = rig.polling();
    watcher.watch(record);
    watcher.poll();
    HttpSocket oldest = rig.http().write(allTheySay);
    for (int i = 1; i < SOCKETS; i++) {
      rig.http().write(allTheySay);
    }

    assertThat(rig.http().get("/health").status()).isEqualTo(200);

    oldest.awaitEnd();
    rig.awaitLog("all the sockets that Limit.CONNECTIONS allows");
    assertThat(writer.call("update", List.of(record.advance()))).isEqualTo(RawClient.OK);
    assertThat(watcher.next().attachments()).contains(record.current().payload());
  }
}
