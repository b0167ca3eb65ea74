package io.github.ulda4j.storage;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * All that is stored of a record, on its way to or from an export.
 *
 * @param resource its ID, witness, payload, version and owner
 * @param writtenAt as in {@link RecordInfo}; present exactly if it has an owner
 */
public record PortableRecord(Resource resource, @Nullable Instant writtenAt) {}
