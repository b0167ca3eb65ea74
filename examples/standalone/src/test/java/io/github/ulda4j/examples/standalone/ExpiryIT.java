package io.github.ulda4j.examples.standalone;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ExpiryIT {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES"})
  void onlyWhatAServerWithTheOptionWritesExpires(Storage storage) {
    storage.provide(
        directory,
        launcher -> {
          OwnedRecord kept = OwnedRecord.random();
          OwnedRecord updated = OwnedRecord.random();
          try (ServerProcess plain = launcher.start();
              UldaClient client = plain.connect()) {
            client.create(kept);
            client.create(updated);
          }
          try (ServerProcess expiring = launcher.environment("ULDA_EXPIRE_AFTER", "500ms").start();
              UldaClient client = expiring.connect()) {
            client.update(updated.advance());
            assertThat(client.awaitChange().deleted()).containsExactly(updated.id());

            assertThat(client.call(Command.read(updated.id())))
                .isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
            assertThat(client.read(kept.id())).containsExactly(kept.current());
            assertThat(expiring.logWhileListening()).isEmpty();
          }
        });
  }
}
