package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.ServerProcess.PATIENCE;
import static io.github.ulda4j.examples.standalone.Users.logIn;
import static io.github.ulda4j.examples.standalone.Users.serverWithLogin;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.postgres.TestDatabase;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

class JournalIT extends JarRuns {
  private static final String LINE =
      "{'action':'%s','id':'%d','version':%d,'owner':'zoë','principal':%s,'size':%d,"
          + "'previousSize':%d,'time':T}";

  @Test
  void onSqliteEachCommitIsPrintedOnceBesideAServerAndAfterItsCrash() throws Exception {
    printsEachCommitOnce("--data", directory.resolve("data").toString());
  }

  @Test
  void onPostgresEachCommitIsPrintedOnceBesideAServerAndAfterItsCrash() throws Exception {
    try (TestDatabase database = TestDatabase.create()) {
      printsEachCommitOnce("--database", database.url());
    }
  }

  private void printsEachCommitOnce(String option, String store) throws Exception {
    OwnedRecord note;
    try (ServerProcess server = serverWithLogin(option, store, "--journal", "billing").start();
        UldaClient zoe = logIn(server, "zoë")) {
      note = zoe.create(OwnedRecord.random(3));
      assertThat(lines(run("journal", "billing", option, store)))
          .containsExactly(line("create", note, 0, "'zoë'", 3, 0));
      zoe.update(note.advance(new byte[8]));
      await().atMost(PATIENCE).until(() -> server.metric("ulda_journal_lag") == 1);
      server.kill();
    }
    run("erase", "zoë", option, store).assertDone("erased 1 record");

    assertThat(lines(run("journal", "billing", option, store)))
        .containsExactly(
            line("update", note, 1, "'zoë'", 8, 3), line("delete", note, 2, "null", 0, 8));
    run("journal", "biling", option, store).assertFailed(1, "there are: billing");
    run("journal", "billing", "--remove", option, store).assertDone("removed");
    run("journal", "billing", option, store).assertFailed(1, "no consumer has that name");
  }

  @Test
  void followKeepsGoingAndAGapIsAFailure() throws Exception {
    String data = directory.resolve("data").toString();
    try (ServerProcess server =
            ServerProcess.with("--data", data, "--journal", "a", "--journal-max-lag", "2").start();
        UldaClient client = server.connect()) {
      OwnedRecord note = client.create(OwnedRecord.random());
      for (int i = 0; i < 4; i++) {
        client.update(note.advance());
      }
      Result gap = run("journal", "a", "--data", data);
      assertThat(gap.status()).isOne();
      assertThat(gap.errors()).contains("3 entries were dropped");
      assertThat(gap.output()).hasLineCount(2).contains("\"version\":3,\"owner\":null");

      Process follower = jar("journal", "a", "--follow", "--data", data).start();
      try {
        for (int count = 1; count <= 2; count++) {
          int expected = count;
          client.update(note.advance());
          await()
              .atMost(PATIENCE)
              .until(() -> Files.readAllLines(streams.resolve("output")).size() == expected);
        }
      } finally {
        follower.destroyForcibly().waitFor();
      }
    }
  }

  private static List<String> lines(Result result) {
    assertThat(result.errors()).isEmpty();
    assertThat(result.status()).isZero();
    return result.output().replaceAll("\"20\\d\\d-[\\d-]+T[\\d:.]+Z\"", "T").lines().toList();
  }

  private static String line(
      String action, OwnedRecord record, int version, String principal, int size, int before) {
    return LINE.formatted(action, record.id(), version, principal, size, before).replace('\'', '"');
  }
}
