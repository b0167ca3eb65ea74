package io.github.ulda4j.internal.transfer;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One version of a large resource, in the heap or in a file, for all who are reading it. Its maker
 * is its first user, and it is freed when the last one releases it.
 */
final class Snapshot {
  final int size;

  /** The sessions that have pinned it. */
  final Set<Session> readers = new LinkedHashSet<>();

  /** The resource. Its payload is empty if that is in a file. */
  private final Resource resource;

  private final Spool spool;
  private final @Nullable SpoolFile file;
  private final Reservation reservation;
  private int users = 1;

  private Snapshot(
      Spool spool, Resource resource, int size, @Nullable SpoolFile file, Reservation reservation) {
    this.spool = spool;
    this.resource = resource;
    this.size = size;
    this.file = file;
    this.reservation = reservation;
  }

  /** Takes over the reservation that pays for the payload. */
  static Snapshot inHeap(Spool spool, Resource resource, Reservation reservation) {
    return new Snapshot(spool, resource, resource.payload().length, null, reservation);
  }

  /** Takes over a file that holds the payload. */
  static Snapshot inFile(Spool spool, long id, StoredWitness stored, int size, SpoolFile file) {
    file.reservation.resize(size);
    Resource head = new Resource(id, stored.witness(), new byte[0], stored.version());
    return new Snapshot(spool, head, size, file, file.reservation);
  }

  long id() {
    return resource.id();
  }

  long version() {
    return resource.version();
  }

  boolean is(StoredWitness stored) {
    return stored.version() == version() && Arrays.equals(stored.witness(), resource.witness());
  }

  long held(Budget budget) {
    if (file != null) {
      return spool.held(file, budget);
    }
    return budget.name() == Limit.PINNED_BYTES ? reservation.amount() : 0;
  }

  /**
   * Passes on the fragment at an offset, at once if it is in the heap. It is a copy: a slice would
   * keep the whole snapshot alive in a slow client's outbox.
   */
  void read(int offset, Consumer<Reply.Fragment> onRead, Consumer<Throwable> onFailure) {
    int length = Math.min(size - offset, ProtocolLimits.MAX_FRAGMENT);
    Consumer<byte[]> wrap =
        bytes ->
            onRead.accept(
                new Reply.Fragment(new Resource(id(), resource.witness(), bytes), size, offset));
    if (file == null) {
      wrap.accept(Arrays.copyOfRange(resource.payload(), offset, offset + length));
    } else {
      spool.run(() -> requireNonNull(file).read(offset, length), wrap, onFailure);
    }
  }

  void retain() {
    users++;
  }

  void release() {
    if (--users == 0) {
      reservation.release();
      if (file != null) {
        spool.close(file);
      }
    }
  }
}
