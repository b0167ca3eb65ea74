package io.github.ulda4j.examples.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class BillingTest {
  @RegisterExtension static final RunningApplication application = new RunningApplication();

  private final Device ann = application.signUp();

  @Test
  void theBillAndARecordsHistorySayWhichMemberWroteWhat() {
    Device bob = application.addMember(ann);
    Device stranger = application.signUp();
    OwnedRecord note = ann.connect().create(OwnedRecord.random(100));
    UldaClient editor = bob.connect();
    editor.update(note.advance(new byte[30]));
    editor.delete(note.deletion());
    String history = "records/" + note.id() + "/history";

    awaitBilling();

    assertThat(rows(ann.json("GET", "bill"), "member", "writes", "bytesWritten", "growth"))
        .containsExactlyInAnyOrder(ann.name + " 1 100 100", bob.name + " 2 30 -100");
    assertThat(rows(bob.json("GET", history), "version", "member", "action", "size"))
        .containsExactly(
            "2 " + bob.name + " delete 0",
            "1 " + bob.name + " update 30",
            "0 " + ann.name + " create 100");
    assertThat(bob.status("GET", "bill")).isEqualTo(403);
    assertThat(stranger.json("GET", "bill")).isEmpty();
    assertThat(stranger.json("GET", history)).isEmpty();
  }

  @Test
  void eachWriteIsBilledOnceThoughBillingFailsHalfwayAndTheApplicationRestarts() {
    UldaClient client = ann.connect();
    client.create(OwnedRecord.random(1));
    awaitBilling();
    // A sequence counts the rows that billing tries to add, since no rollback undoes it.
    application.database.execute(
        """
        CREATE SEQUENCE tries;
        ALTER TABLE ledger ADD CONSTRAINT broken CHECK (nextval('tries') % 2 = 1) NOT VALID""");
    client.create(List.of(OwnedRecord.random(10), OwnedRecord.random(100)));
    await().until(() -> application.database.count("tries WHERE last_value >= 4") == 1);

    application.stop();
    application.database.execute("ALTER TABLE ledger DROP CONSTRAINT broken");
    application.start();

    awaitBilling();
    assertThat(rows(ann.logIn().json("GET", "bill"), "writes", "growth")).containsExactly("3 111");
  }

  @Test
  void anErasedTenantsLedgerEndsAtZeroBytes() {
    String tenant = ann.tenant();
    ann.connect().create(OwnedRecord.random(100));

    assertThat(ann.status("DELETE", "tenant")).isEqualTo(204);

    awaitBilling();
    assertThat(
            application.database.query(
                "SELECT count(*) || ' ' || sum(size - previous_size) FROM ledger WHERE tenant = '"
                    + tenant
                    + "'"))
        .isEqualTo("2 0");
  }

  private static void awaitBilling() {
    Administration admin = application.bean(Administration.class);
    await().atMost(60, SECONDS).until(() -> admin.journal().lags().get("billing") == 0);
  }

  private static List<String> rows(JsonNode array, String... fields) {
    return array
        .valueStream()
        .map(
            row ->
                String.join(
                    " ", Stream.of(fields).map(field -> row.get(field).asString()).toList()))
        .toList();
  }
}
