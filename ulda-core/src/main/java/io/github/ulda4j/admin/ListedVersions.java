package io.github.ulda4j.admin;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.storage.RecordInfo;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StoredWitness;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a record is still as it was listed. Storage need not count the versions of a record
 * that has no owner, so such a record is listed with a fingerprint of its witness.
 */
final class ListedVersions {
  private ListedVersions() {}

  /** Looks up records that have no owner, and describes each as that lookup finds it. */
  static List<RecordInfo> withFingerprints(StorageAdapter storage, List<RecordInfo> unowned)
      throws Exception {
    if (unowned.isEmpty()) {
      return unowned;
    }
    List<@Nullable StoredWitness> found =
        storage.readWitnesses(unowned.stream().mapToLong(RecordInfo::id).toArray());
    List<RecordInfo> described = new ArrayList<>(unowned.size());
    for (RecordInfo listed : unowned) {
      StoredWitness stored = found.get(described.size());
      described.add(
          stored == null
              ? listed
              : new RecordInfo(
                  listed.id(),
                  null,
                  requireNonNull(stored.metadata()).size(),
                  stored.version(),
                  null,
                  listed.rank(),
                  listed.expiresAt(),
                  fingerprint(stored)));
    }
    return described;
  }

  static boolean isUnchanged(RecordInfo listed, StoredWitness stored) {
    return listed.version() == stored.version()
        && Objects.equals(listed.owner(), stored.owner())
        && (listed.owner() != null || listed.fingerprint() == fingerprint(stored));
  }

  private static long fingerprint(StoredWitness stored) {
    try {
      return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(stored.witness()))
          .getLong();
    } catch (NoSuchAlgorithmException everyJvmHasIt) {
      throw new IllegalStateException(everyJvmHasIt);
    }
  }
}
