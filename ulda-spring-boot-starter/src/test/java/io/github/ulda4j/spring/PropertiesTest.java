package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ulda4j.Limit;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.ConnectionRefusedException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class PropertiesTest {
  @RegisterExtension
  final TestApplication application = new TestApplication().with(InMemoryStorage.class);

  @Test
  void thePathOriginsLimitsAndTimeoutsReachTheServer() throws Exception {
    application.start(
        "ulda.path=/sync/",
        "ulda.allowed-origins=https://a.example,https://b.example",
        "ulda.memory=128MB",
        "ulda.limits.connections=7",
        "ulda.limits.staging-bytes=32MB",
        "ulda.timeouts.ping-interval=1m",
        "ulda.timeouts.ping-timeout=7");

    UldaServer server = application.bean(UldaServer.class);
    assertThat(server.usage().get(Limit.HEAP_BYTES).limit()).isEqualTo(128 << 20);
    assertThat(server.usage().get(Limit.CONNECTIONS).limit()).isEqualTo(7);
    assertThat(server.usage().get(Limit.STAGING_BYTES).limit()).isEqualTo(32 << 20);
    assertThat(application.get("sync/?EIO=4&transport=polling").body())
        .contains("\"pingInterval\":60000", "\"pingTimeout\":7000");
    application.client().path("/sync/").header("Origin", "https://b.example").connect().close();
    assertThatThrownBy(
            application.client().path("/sync/").header("Origin", "https://c.example")::connect)
        .isInstanceOf(ConnectionRefusedException.class);
  }

  @Test
  void theSpoolIsMadeInTheNamedDirectory(@TempDir Path directory) throws Exception {
    Path spool = directory.resolve("spool");

    application.start("ulda.spool-directory=" + spool);

    assertThat(spool).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"ulda.sharing", "ulda.quota.bytes", "ulda.postgres.timeout"})
  @ExtendWith(OutputCaptureExtension.class)
  void anEmptyPropertyIsNotCalledUnknown(String name, CapturedOutput log) {
    assertThatThrownBy(() -> application.start(name + "="));

    assertThat(log).contains(name + " has no value").doesNotContain("has no property");
  }

  @ParameterizedTest
  @CsvSource({
    "ulda.memory, 1MB",
    "ulda.limits.connections, 0",
    "ulda.limits.upload-bytes, lots",
    "ulda.timeouts.shutdown, soon",
    "ulda.trusted-proxies, nginx",
    "ulda.limits.conections, 5",
    "ulda.onwership, true"
  })
  @ExtendWith(OutputCaptureExtension.class)
  void aWrongPropertyFailsTheStartAndIsNamed(String name, String value, CapturedOutput log) {
    assertThatThrownBy(() -> application.start(name + "=" + value));

    assertThat(log)
        .containsSubsequence(
            "APPLICATION FAILED TO START", name.substring(name.lastIndexOf('.') + 1));
  }
}
