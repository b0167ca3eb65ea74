package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.AuditListener;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;

class OwnershipTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  static class Tenants {
    final List<String> audited = new CopyOnWriteArrayList<>();

    @Bean
    Ownership byTenant() {
      return Ownership.by(user -> user.getName().split("@")[1]);
    }

    @Bean
    AuditListener audit() {
      return event -> audited.add(event.access().principal().getName() + " " + event.outcome());
    }
  }

  @Test
  void aRecordBelongsToItsUserUntilTheAdministratorErasesIt() {
    application.start("ulda.ownership=true");

    try (UldaClient ann = application.user("ann").connect();
        UldaClient bob = application.user("bob").connect()) {
      OwnedRecord note = ann.create(OwnedRecord.random());

      assertThat(bob.call(Command.read(note.id()))).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
      assertThat(ann.read(note.id())).containsExactly(note.current());
      assertThat(application.bean(Administration.class).erase("ann")).isOne();
      assertThat(ann.call(Command.read(note.id()))).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
    }
  }

  @Test
  void sharingAndBothQuotasApply() {
    application.start(
        "ulda.ownership=true", "ulda.sharing=read", "ulda.quota.bytes=1KB", "ulda.quota.records=2");

    try (UldaClient ann = application.user("ann").connect();
        UldaClient bob = application.user("bob").connect()) {
      OwnedRecord note = ann.create(OwnedRecord.random(1000));
      assertThat(bob.read(note.id())).containsExactly(note.current());

      assertThat(create(ann, 25)).isEqualTo(Reply.refused(ErrorCode.TOO_LARGE));
      assertThat(create(ann, 1).isOk()).isTrue();
      assertThat(create(ann, 1)).isEqualTo(Reply.refused(ErrorCode.TOO_LARGE));
    }
  }

  @Test
  void anOwnershipBeanChoosesTheOwnerAndAnAuditListenerBeanHears() {
    application.with(Tenants.class).start("ulda.quota.records=1");

    try (UldaClient ann = application.user("ann@acme").connect();
        UldaClient bob = application.user("bob@acme").connect()) {
      ann.create(OwnedRecord.random());

      assertThat(create(bob, 1)).isEqualTo(Reply.refused(ErrorCode.TOO_LARGE));
    }
    await()
        .untilAsserted(
            () ->
                assertThat(application.bean(Tenants.class).audited)
                    .containsExactly("ann@acme ok", "bob@acme too_large"));
  }

  @Test
  void aQuotaWithoutOwnershipFailsTheStart() {
    assertThatThrownBy(() -> application.start("ulda.quota.bytes=1MB"))
        .rootCause()
        .hasMessageContaining("Set ulda.ownership=true");
  }

  private static Reply create(UldaClient client, int bytes) {
    return client.call(Command.create(List.of(OwnedRecord.random(bytes).current())));
  }
}
