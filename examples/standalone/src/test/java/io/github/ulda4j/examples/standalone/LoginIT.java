package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.Users.claims;
import static io.github.ulda4j.examples.standalone.Users.logIn;
import static io.github.ulda4j.examples.standalone.Users.serverWithLogin;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LoginIT {
  @TempDir Path directory;

  @Test
  void onlyATokenOfTheIssuerAndAudienceLogsInAndNoneIsLogged() {
    try (ServerProcess server =
        serverWithLogin("--memory", "--jwt-issuer", "us", "--jwt-audience", "notes").start()) {
      logIn(server, claims("ann").issuer("us").audience("notes")).close();

      assertThatThrownBy(server::connect).hasMessage("Missing token");
      assertThatThrownBy(() -> logIn(server, claims("ann").issuer("us")))
          .hasMessage("Invalid token");
      assertThatThrownBy(() -> logIn(server, claims("ann").audience("notes")))
          .hasMessage("Invalid token");
      server.terminate();
      server.exitCode();
      assertThat(server.log()).doesNotContain("hunter2", "eyJ");
    }
  }

  @Test
  void theExpiryOfItsTokenClosesAConnection() {
    try (ServerProcess server = serverWithLogin("--memory").start();
        UldaClient staying = logIn(server, "ann");
        UldaClient leaving =
            logIn(server, claims("ann").claim("exp", Instant.now().getEpochSecond() + 8))) {
      leaving.awaitDisconnect();

      staying.hello();
      await().until(() -> server.metric("ulda_disconnects_total{reason=\"expired\"") == 1);
    }
  }

  @Test
  void theSharingAndBothQuotasApply() {
    try (ServerProcess server =
            serverWithLogin(
                    "--memory", "--sharing", "read", "--quota", "1K", "--quota-records", "2")
                .start();
        UldaClient ann = logIn(server, "ann");
        UldaClient bob = logIn(server, "bob")) {
      OwnedRecord note = ann.create(OwnedRecord.random(1000));

      assertThat(bob.read(note.id())).containsExactly(note.current());
      assertThat(bob.call(Command.update(List.of(note.candidate()))).error())
          .contains(ErrorCode.INVALID_PROOF);
      assertThat(create(ann, 25)).contains(ErrorCode.TOO_LARGE);
      assertThat(create(ann, 23)).isEmpty();
      assertThat(create(ann, 1)).contains(ErrorCode.TOO_LARGE);
      assertThat(create(bob, 1024)).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES"})
  void ownersOutlastARestartAndAreNeverServedWithNoLogin(Storage storage) {
    storage.provide(
        directory,
        launcher -> {
          OwnedRecord note;
          try (ServerProcess server =
                  launcher.environment("ULDA_JWT_SECRET", Users.SECRET).start();
              UldaClient ann = logIn(server, "ann")) {
            note = ann.create(OwnedRecord.random());
          }

          try (ServerProcess server = launcher.start();
              UldaClient ann = logIn(server, "ann");
              UldaClient bob = logIn(server, "bob")) {
            assertThat(ann.read(note.id())).containsExactly(note.current());
            assertThat(bob.call(Command.delete(List.of(note.deletion()))).error())
                .contains(ErrorCode.NOT_FOUND);
          }

          try (ServerProcess open = launcher.without("ULDA_JWT_SECRET").spawn()) {
            assertThat(open.exitCode()).isOne();
            assertThat(open.log()).contains("have an owner", "login").doesNotContain("listening");
          }
        });
  }

  private static Optional<ErrorCode> create(UldaClient client, int bytes) {
    return client.call(Command.create(List.of(OwnedRecord.random(bytes).current()))).error();
  }
}
