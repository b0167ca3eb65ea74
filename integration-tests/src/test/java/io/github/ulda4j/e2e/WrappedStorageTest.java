package io.github.ulda4j.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.ChangeFeed;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.FaultyStorage;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import io.github.ulda4j.testkit.UldaServerExtension;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WrappedStorageTest {
  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final UldaServerExtension ulda = new UldaServerExtension();

  @Test
  void aServerKnowsItsOwnWriteAfterAWrapperHasChangedItsPayload() {
    AtomicReference<ChangeFeed.Listener> server = new AtomicReference<>();
    List<Boolean> own = new CopyOnWriteArrayList<>();
    rig.storage =
        FaultyStorage.wrap(
            new ForwardingStorageAdapter(rig.records) {
              @Override
              public Optional<ChangeFeed> openFeed(ChangeFeed.Listener listener) {
                server.set(listener);
                return Optional.empty();
              }

              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
                List<Mutation> changed =
                    batches.get(0).stream()
                        .map(
                            one ->
                                one instanceof Mutation.Update update
                                    ? update.withPayload(new byte[3])
                                    : one)
                        .toList();
                own.add(server.get().isOwn(changed));
                return super.applyGroup(List.of(changed));
              }
            });
    OwnedRecord record = rig.stored();

    rig.client().update(record.advance());
    rig.server().administration().delete(record.id());

    assertThat(own).containsExactly(true, false);
  }

  /** A write joins its queue under the pipeline's lock, where a slow plugin would stop everyone. */
  @Test
  void writesDoNotAskTheAdapterWhetherItCommitsGroups() {
    AtomicInteger questions = new AtomicInteger();
    StorageAdapter storage =
        new ForwardingStorageAdapter(rig.records) {
          @Override
          public boolean commitsGroups() {
            return questions.incrementAndGet() > 0;
          }
        };
    ulda.start(builder -> builder.storage(storage));
    UldaClient client = ulda.connect();
    int atTheStart = questions.get();

    client.update(client.create(OwnedRecord.random()).advance());

    assertThat(questions).hasValue(atTheStart);
  }
}
