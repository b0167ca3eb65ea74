package io.github.ulda4j.storage;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * All that is stored of a record, on its way to or from an export.
 *
 * @param resource its ID, witness, payload, version and owner
 * @param writtenAt as in {@link RecordInfo}; present exactly if it has an owner
 * @param expiresAt when it expires, if it does
 */
public record PortableRecord(
    Resource resource, @Nullable Instant writtenAt, @Nullable Instant expiresAt) {
  /** A record that never expires. */
  public PortableRecord(Resource resource, @Nullable Instant writtenAt) {
    this(resource, writtenAt, null);
  }

  /** Returns the same times with another record, as a decorator may need. */
  public PortableRecord withResource(Resource other) {
    return new PortableRecord(other, writtenAt, expiresAt);
  }
}
