package io.github.ulda4j.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A host that wraps the storage, or writes through it, leaves no watcher stale. */
class DecoratorTest extends Fixtures {
  @Test
  void aWrapperThatHidesTheFeedDoesNotStart() {
    StorageAdapter wrapper = new FourMethods(open());

    assertThatIllegalStateException()
        .isThrownBy(() -> serve(wrapper))
        .withMessageContainingAll("FourMethods", "PostgresStorage", "ForwardingStorageAdapter");
  }

  @Test
  void aForwardingAdapterHearsOtherServers() {
    UldaClient writer = connect(serve(open()));
    OwnedRecord note = writer.create(OwnedRecord.random());
    UldaClient watcher = connect(serve(new ForwardingStorageAdapter(open()) {}));
    watcher.read(note.id());

    writer.update(note.advance());

    assertThat(watcher.awaitChange().updated()).containsExactly(note.current());
  }

  @Test
  void whatTheHostWritesThroughARunningServersStorageIsPublishedThereToo() {
    PostgresStorage storage = open();
    UldaServer server = serve(new ForwardingStorageAdapter(storage) {});
    UldaClient watcher = connect(server);
    OwnedRecord note = watcher.create(OwnedRecord.random());
    watcher.update(note.advance());
    assertThat(database.count("ulda_log_seq_seq WHERE is_called")).as("its own write").isZero();

    write(storage, note.id(), "by the host");
    StoredWitness stored = storage.readWitnesses(new long[] {note.id()}).get(0);
    storage.apply(List.of(new Mutation.Delete(note.id(), stored)));

    assertThat(watcher.awaitChange().updated().get(0).payload()).isEqualTo(bytes("by the host"));
    assertThat(watcher.awaitChange().deleted()).containsExactly(note.id());
  }

  /** Copies its arguments and changes threads, as a decorator may. */
  private record FourMethods(PostgresStorage delegate) implements StorageAdapter {
    @Override
    public ReadResult read(long[] ids, long maxBytes) {
      return delegate.read(ids, maxBytes);
    }

    @Override
    public List<StoredWitness> readWitnesses(long[] ids) {
      return CompletableFuture.supplyAsync(() -> delegate.readWitnesses(ids.clone())).join();
    }

    @Override
    public long[] create(List<NewResource> batch) {
      return delegate.create(batch);
    }

    @Override
    public boolean apply(List<Mutation> batch) {
      return delegate.apply(batch);
    }
  }
}
