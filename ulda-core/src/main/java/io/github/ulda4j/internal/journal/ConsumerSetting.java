package io.github.ulda4j.internal.journal;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.admin.Journal;
import org.jspecify.annotations.Nullable;

/**
 * A consumer that a server was given.
 *
 * @param consumer null if the server only registers the name, and the consumer runs elsewhere
 */
public record ConsumerSetting(String name, long maxLag, @Nullable JournalConsumer consumer) {
  public ConsumerSetting {
    Journal.requireValidName(name);
    Journal.requireValidMaxLag(maxLag);
  }
}
