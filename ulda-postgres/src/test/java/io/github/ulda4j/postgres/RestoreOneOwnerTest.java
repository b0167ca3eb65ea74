package io.github.ulda4j.postgres;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.admin.Administration;
import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.PortableRecord;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.Command;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.Reply;
import io.github.ulda4j.testkit.UldaClient;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** An import brings back IDs whose deletion a server may not have heard of yet. */
class RestoreOneOwnerTest extends Fixtures {
  private final PostgresStorage tool = open();
  private final CountDownLatch caughtUp = new CountDownLatch(1);

  @Test
  void aServerThatLagsDoesNotAnnounceTheOldDeletionOfARestoredRecord() throws Exception {
    var lagging = serve(withLaggingFeed(open()));
    connect(lagging).create(OwnedRecord.random());
    UldaClient writer = connect(serve(open()));
    OwnedRecord note = writer.create(OwnedRecord.random());
    writer.close();
    List<PortableRecord> backup = backUp(note.id());

    Administration.of(tool).delete(note.id());
    Future<UldaClient> reading =
        inBackground(
            () -> {
              owned(tool).importAll(source(backup.stream()));
              UldaClient reader = connect(lagging);
              reader.read(note.id());
              return reader;
            });
    lagUntil(reading);
    UldaClient reader = reading.get();
    write(tool, note.id(), "after the restore");

    var change = reader.awaitChange();
    assertThat(change.deleted()).isEmpty();
    assertThat(change.updated().get(0).payload()).isEqualTo(bytes("after the restore"));
  }

  @Test
  void aReadThatBeganBeforeTheDeletionDoesNotFindTheRestoredRecord() throws Exception {
    CountDownLatch reading = new CountDownLatch(1);
    PostgresOptions options = DEFAULTS.withFeedTimeout(Duration.ofSeconds(3));
    StorageAdapter slowReads =
        new ForwardingStorageAdapter(open(database.url(), options)) {
          @Override
          public ReadResult read(long[] ids, long maxBytes) throws Exception {
            reading.countDown();
            caughtUp.await();
            return super.read(ids, maxBytes);
          }
        };
    long id = create(tool, "backed up");
    List<PortableRecord> backup = backUp(id);
    UldaClient reader = connect(serve(slowReads));
    reader.create(OwnedRecord.random());
    Future<Reply> reply = reader.send(Command.read(id));
    reading.await();
    Administration.of(tool).delete(id);

    Future<Boolean> imported =
        inBackground(
            () -> {
              owned(tool).importAll(source(backup.stream()));
              return true;
            });
    lagUntil(imported);

    assertThat(reply.get()).isEqualTo(Reply.refused(ErrorCode.NOT_FOUND));
    assertThat(imported.get()).isTrue();
  }

  @Test
  void aDeadServerDelaysTheImportOnlyUntilItsLeaseEnds() throws Exception {
    TcpProxy link = proxy();
    watch(open(urlVia(link), SHORT_FEED));
    long id = create(tool, "backed up");
    List<PortableRecord> backup = backUp(id);
    link.refuse();
    Administration.of(tool).delete(id);

    owned(tool).importAll(source(backup.stream()));

    assertThat(payload(tool, id)).isEqualTo("backed up");
  }

  private List<PortableRecord> backUp(long id) throws Exception {
    return export(tool, null).stream().filter(record -> record.resource().id() == id).toList();
  }

  /** Ends the lag once the work is done, or after two seconds if the work waits for that. */
  private void lagUntil(Future<?> work) throws Exception {
    try {
      work.get(2, SECONDS);
    } catch (TimeoutException waitsForTheServer) {
      assertThat(work).isNotDone();
    } finally {
      caughtUp.countDown();
    }
  }

  private StorageAdapter withLaggingFeed(PostgresStorage storage) {
    return new ForwardingStorageAdapter(storage) {
      @Override
      public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) throws Exception {
        return super.openFeed(
            (ChangeFeed.Listener)
                Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {ChangeFeed.Listener.class},
                    (proxy, method, arguments) -> {
                      if (method.getName().equals("watched")) {
                        caughtUp.await();
                      }
                      return method.invoke(listener, arguments);
                    }));
      }
    };
  }
}
