package io.github.ulda4j.admin;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.storage.JournalStorage;
import io.github.ulda4j.storage.JournalStorage.Delivery;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Supplier;

/**
 * The consumers of a storage's journal, from {@link Administration#journal}. Without {@link
 * JournalStorage}, the methods throw {@link UnsupportedOperationException}.
 */
public final class Journal {
  private static final long BUSY_PAUSE_MILLIS = 100;

  private final Supplier<StorageAdapter> storage;

  Journal(Supplier<StorageAdapter> storage) {
    this.storage = storage;
  }

  /**
   * Returns the name if a consumer may have it. It goes into logs, metrics and names of files, so
   * it has 1 to 100 ASCII letters, digits, dots, hyphens and underscores.
   *
   * @throws IllegalArgumentException if it may not
   */
  public static String requireValidName(String name) {
    if (!name.matches("[\\w.-]{1,100}")) {
      throw new IllegalArgumentException(
          "a journal consumer's name must be 1 to 100 of A-Z, a-z, 0-9, '.', '-' and '_'");
    }
    return name;
  }

  /** Throws {@link IllegalArgumentException} unless a consumer may have this limit. */
  public static void requireValidMaxLag(long maxLag) {
    if (maxLag < 1) {
      throw new IllegalArgumentException("maxLag must be positive, but is " + maxLag);
    }
  }

  /**
   * Adds a consumer that no server runs, to be served by {@link #deliver}. It is owed every commit
   * from now on. A consumer that exists keeps its position.
   *
   * @param maxLag as in {@link JournalConsumer#maxLag}
   */
  public void register(String name, long maxLag) {
    requireValidName(name);
    requireValidMaxLag(maxLag);
    Administration.call(
        () -> {
          journal().register(name, maxLag);
          return true;
        });
  }

  /** Returns every registered consumer's name, with the number of entries that it has not had. */
  public Map<String, Long> lags() {
    return Administration.call(() -> journal().lags());
  }

  /**
   * Removes a consumer, so that no entries are kept for it. Take it out of the servers' settings
   * first, because a server that starts with it adds it again.
   *
   * @return whether it was registered
   */
  public boolean remove(String name) {
    return Administration.call(() -> journal().remove(requireValidName(name)));
  }

  /**
   * Gives a consumer, on this thread, what has been committed so far and it has not had. It waits
   * while somebody else delivers under that name.
   *
   * @throws NoSuchElementException if the name is not registered
   * @throws Exception what the consumer or the storage throws
   */
  public void deliver(String name, JournalConsumer consumer) throws Exception {
    requireValidName(name);
    requireNonNull(consumer, "consumer");
    Delivery delivery;
    do {
      delivery = journal().deliver(name, consumer);
      if (delivery == Delivery.UNREGISTERED) {
        throw new NoSuchElementException("no journal consumer is registered as " + name);
      } else if (delivery == Delivery.BUSY) {
        Thread.sleep(BUSY_PAUSE_MILLIS);
      }
    } while (delivery == Delivery.MORE || delivery == Delivery.BUSY);
  }

  private JournalStorage journal() {
    StorageAdapter adapter = storage.get();
    return adapter
        .journal()
        .orElseThrow(
            () ->
                new UnsupportedOperationException(
                    adapter.getClass().getName() + " keeps no journal: its journal() is empty"));
  }
}
