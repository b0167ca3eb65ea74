package io.github.ulda4j.e2e;

import static io.github.ulda4j.JournalEntry.Action.CREATE;
import static io.github.ulda4j.JournalEntry.Action.DELETE;
import static io.github.ulda4j.JournalEntry.Action.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.JournalEntry;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.UldaMetrics;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class JournalTest {
  @RegisterExtension final UldaServerExtension ulda = new UldaServerExtension();

  private final List<JournalEntry> entries = new CopyOnWriteArrayList<>();

  @Test
  void aConsumerLearnsWhichMemberOfATenantWroteWhat() {
    UldaServer server =
        ulda.start(
            builder ->
                builder
                    .connectionPolicy(
                        handshake -> Admission.accept(() -> (String) handshake.auth().get("user")))
                    .ownership(Ownership.by(member -> "acme"))
                    .journal("billing", entries::addAll));
    UldaClient ann = ulda.client().auth("user", "ann").connect();
    UldaClient bob = ulda.client().auth("user", "bob").connect();

    OwnedRecord note = ann.create(OwnedRecord.random(3));
    bob.update(note.advance(new byte[8]));
    bob.delete(note.deletion());
    ann.create(OwnedRecord.random(1));
    server.administration().erase("acme");

    await().until(() -> entries.size() == 5);
    assertThat(entries)
        .allMatch(entry -> "acme".equals(entry.owner()))
        .extracting(JournalEntry::action, JournalEntry::principal, JournalEntry::size)
        .containsExactly(
            tuple(CREATE, "ann", 3L),
            tuple(UPDATE, "bob", 8L),
            tuple(DELETE, "bob", 0L),
            tuple(CREATE, "ann", 1L),
            tuple(DELETE, null, 0L));
  }

  @Test
  void aConsumerThatThrowsIsRetriedAndOneThatHangsDelaysNobodyAndShowsInTheMetric() {
    MeterRegistry registry = new SimpleMeterRegistry();
    AtomicInteger calls = new AtomicInteger();
    AtomicBoolean interrupted = new AtomicBoolean();
    JournalConsumer flaky =
        batch -> {
          if (calls.incrementAndGet() < 3) {
            Thread.currentThread().interrupt();
            throw new IOException("not yet");
          }
          entries.addAll(batch);
        };
    JournalConsumer stuck =
        batch -> {
          try {
            new CountDownLatch(1).await();
          } finally {
            interrupted.set(true);
          }
        };
    UldaServer server =
        ulda.start(
            builder ->
                builder
                    .observer(new UldaMetrics(registry))
                    .journal("flaky", flaky)
                    .journal("stuck", stuck));

    UldaClient client = ulda.connect();
    client.update(client.create(OwnedRecord.random()).advance());

    await()
        .ignoreExceptions()
        .until(() -> lag(registry, "stuck") == 2 && lag(registry, "flaky") == 0);
    assertThat(entries).extracting(JournalEntry::version).containsExactly(0L, 1L);
    server.administration().journal().remove("stuck");
    await().until(() -> registry.find("ulda.journal.lag").gauges().size() == 1);
    server.closeNow();
    assertThat(interrupted).isTrue();
  }

  @Test
  void aServerRefusesToStartOnStorageWithoutAJournal() {
    ForwardingStorageAdapter plain =
        new ForwardingStorageAdapter(new InMemoryStorage()) {
          @Override
          public Optional<JournalStorage> journal() {
            return Optional.empty();
          }
        };

    try (UldaServer server =
        UldaServer.builder().storage(plain).journal("billing", entries::addAll).build()) {
      assertThatThrownBy(() -> server.listen("127.0.0.1", 0))
          .hasMessageContaining("keeps no journal");
    }
  }

  @Test
  void theBuilderRejectsABadNameABadLimitAndASecondConsumerOfOneName() {
    UldaServerBuilder builder = UldaServer.builder().journal("billing", entries::addAll);

    assertThatIllegalArgumentException().isThrownBy(() -> builder.keepJournalFor("../x", 1));
    assertThatIllegalArgumentException().isThrownBy(() -> builder.keepJournalFor("x", 0));
    assertThatIllegalStateException().isThrownBy(() -> builder.keepJournalFor("billing", 1));
  }

  private static double lag(MeterRegistry registry, String consumer) {
    return registry.get("ulda.journal.lag").tag("consumer", consumer).gauge().value();
  }
}
