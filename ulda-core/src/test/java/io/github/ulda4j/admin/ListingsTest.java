package io.github.ulda4j.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.ulda4j.Lifetime;
import io.github.ulda4j.Quota;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Paging through listings, and deleting what they showed. */
class ListingsTest {
  private final InMemoryStorage storage = new InMemoryStorage();
  private final Administration admin = Administration.of(storage);

  @Test
  void aCursorResumesEachListing() {
    create("ann", 5);
    create("bob", 1);
    create("cy", 1);

    assertThat(pages(cursor -> admin.listByOwner("ann", cursor, 2)))
        .hasSize(5)
        .isEqualTo(admin.listByOwner("ann", 0, 0, 9).items());
    assertThat(pages(cursor -> admin.listByLastWrite(cursor, 2)))
        .hasSize(7)
        .isEqualTo(admin.listByLastWrite(Instant.EPOCH, 0, 9).items());
    assertThat(pages(cursor -> admin.listUsage(cursor, 2)))
        .extracting(OwnerUsage::owner)
        .containsExactly("ann", "bob", "cy");
  }

  @Test
  void aListingRefusesWhatIsNotItsCursor() {
    create("ann", 1);
    String foreign = admin.listByLastWrite(null, 1).cursor().orElseThrow();

    for (String cursor : List.of(foreign, "", "not a cursor", foreign.substring(2))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> admin.listByOwner("ann", cursor, 1))
          .withMessage("the cursor is not from a page of this listing");
    }
  }

  @Test
  void aRecordThatWasUpdatedSinceItsListingIsKeptWithOrWithoutAnOwner() {
    for (String owner : new String[] {"ann", null}) {
      long[] ids = create(owner, 3);
      List<RecordInfo> listed = admin.listByOwner(owner, null, 9).items();
      update(ids[1]);

      assertThat(admin.deleteIfUnchanged(listed)).isEqualTo(2);
      assertThat(admin.listByOwner(owner, null, 9).items())
          .extracting(RecordInfo::id)
          .containsExactly(ids[1]);
    }
  }

  @Test
  void aRecordThatWasAssignedSinceItsListingIsKept() {
    long[] ids = create("ann", 1);
    List<RecordInfo> listed = admin.listByLastWrite(null, 9).items();
    admin.assign("bob", ids);

    assertThat(admin.deleteIfUnchanged(listed)).isZero();
  }

  @Test
  void anUpdateBetweenTheLookupAndTheDeletionIsKept() {
    long[] ids = create("ann", 2);
    StorageAdapter racing =
        new ForwardingStorageAdapter(storage) {
          @Override
          public boolean[] applyGroup(List<List<Mutation>> batches) throws Exception {
            assertThat(batches.get(0)).noneMatch(one -> ((Mutation.Delete) one).forced());
            update(ids[0]);
            return super.applyGroup(batches);
          }
        };

    assertThat(Administration.of(racing).deleteIfUnchanged(admin.listByLastWrite(null, 9).items()))
        .isOne();
    assertThat(admin.listByLastWrite(null, 9).items())
        .extracting(RecordInfo::id)
        .containsExactly(ids[0]);
  }

  @Test
  void oneRecordIsFoundByItsIdUntilItExpires() {
    long id = create("ann", 1)[0];
    assertThat(admin.find(id)).contains(new Metadata("ann", 1));

    admin.setLifetime(Lifetime.until(Instant.EPOCH), id);

    assertThat(admin.find(id)).isEmpty();
    assertThat(admin.find(0)).isEmpty();
  }

  @Test
  void erasingAnOwnerAlsoDeletesWhatHasExpired() {
    long[] ids = create("ann", 3);
    assertThat(admin.setLifetime(Lifetime.until(Instant.EPOCH), ids[0], ids[1])).isEqualTo(2);

    assertThat(admin.erase("ann")).isOne();
    assertThat(admin.usage("ann")).isEqualTo(new OwnerUsage("ann", 0, 0));
  }

  @Test
  void expiredRecordsCanBeDeletedWithoutAServer() {
    admin.setLifetime(Lifetime.until(Instant.EPOCH), create("ann", 2500));
    create("ann", 1);

    assertThat(admin.deleteExpired()).isEqualTo(2500);
    assertThat(admin.usage("ann").records()).isOne();
  }

  private static <T> List<T> pages(Function<String, Page<T>> listing) {
    List<T> all = new ArrayList<>();
    String cursor = null;
    do {
      Page<T> page = listing.apply(cursor);
      all.addAll(page.items());
      cursor = page.cursor().orElse(null);
    } while (cursor != null);
    return all;
  }

  private long[] create(String owner, int count) {
    return storage.create(
        Collections.nCopies(
            count, new NewResource(new byte[1], new byte[1], owner, Quota.UNLIMITED)));
  }

  private void update(long id) {
    StoredWitness stored = storage.readWitnesses(new long[] {id}).get(0);
    byte[] next = {(byte) (stored.witness()[0] + 1)};
    assertThat(
            storage.applyGroup(
                List.of(List.of(new Mutation.Update(id, stored, next, new byte[1])))))
        .containsExactly(true);
  }
}
