package io.github.ulda4j.internal.stages.transfer;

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
public final class Snapshot {
  final int size;

  /** The sessions that have pinned it. */
  final Set<Session> readers = new LinkedHashSet<>();

  /** Its payload is empty if there is a file. */
  private final Resource resource;

  private final Spool spool;
  private final @Nullable SpoolFile file;
  private final Reservation room;
  private int users = 1;

  private Snapshot(
      Spool spool, Resource resource, int size, @Nullable SpoolFile file, Reservation room) {
    this.spool = spool;
    this.resource = resource;
    this.size = size;
    this.file = file;
    this.room = room;
  }

  /** Takes over the room. */
  public static Snapshot inHeap(Spool spool, Resource resource, Reservation room) {
    return new Snapshot(spool, resource, resource.payload().length, null, room);
  }

  /** Takes over a file that holds the payload. */
  public static Snapshot inFile(
      Spool spool, long id, StoredWitness stored, int size, SpoolFile file) {
    file.room.resize(size);
    Resource head = new Resource(id, stored.witness(), new byte[0], stored.version());
    return new Snapshot(spool, head, size, file, file.room);
  }

  public long id() {
    return resource.id();
  }

  public long version() {
    return resource.version();
  }

  boolean is(StoredWitness stored) {
    return stored.version() == version() && Arrays.equals(stored.witness(), resource.witness());
  }

  long held(Budget budget) {
    if (file != null) {
      return spool.held(file, budget);
    }
    return budget.name() == Limit.PINNED_BYTES ? room.amount() : 0;
  }

  /**
   * Passes on the fragment at an offset, at once if it is in the heap. It is a copy: a slice would
   * keep the whole snapshot alive in a slow client's outbox.
   */
  public void read(int offset, Consumer<Reply.Fragment> onRead, Consumer<Throwable> onFailure) {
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

  public void release() {
    if (--users == 0) {
      room.release();
      if (file != null) {
        spool.close(file);
      }
    }
  }
}
