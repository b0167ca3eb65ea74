package io.github.ulda4j.internal.stages.transfer;

import static io.github.ulda4j.internal.protocol.Refusal.requireValid;
import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.budget.WriteLimits;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.settings.Settings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A write that arrives in pieces. Room is reserved before any byte is kept. */
public final class Upload {
  private static final int GROWTH = 16;

  final String token;
  final PipelineLock.Alarm deadline;
  private final Settings settings;
  private final WriteLimits.Tally tally;
  private final Action action;
  private final long count;
  private final Reservation room;
  private final List<Entry> entries = new ArrayList<>();
  private final Set<Long> ids = new HashSet<>();
  private final Map<String, StagedUsage> usage = new HashMap<>();
  private long payloadBytes;
  private @Nullable PartialResource partial;

  Upload(
      String token,
      PipelineLock.Alarm deadline,
      Settings settings,
      WriteLimits.Tally tally,
      Command.Begin begin,
      Reservation room) {
    this.token = token;
    this.deadline = deadline;
    this.settings = settings;
    this.tally = tally;
    this.action = begin.action();
    this.count = begin.count();
    this.room = room;
  }

  /** The staging bytes. After a commit they belong to its command. */
  public Reservation room() {
    return room;
  }

  public Action action() {
    return action;
  }

  /** How many resources are still to come, or to be finished. */
  public long remaining() {
    return count - entries.size();
  }

  public StagedUsage usageOf(String owner) {
    return usage.computeIfAbsent(owner, first -> new StagedUsage());
  }

  /** Returns the whole write. */
  public Command.Write finish() throws Refusal {
    Command.Write write = new Command.Write(action, entries);
    requireValid(partial == null && entries.size() == count && write.isComplete());
    return write;
  }

  void append(List<Entry> more) throws Refusal {
    checkShape(more);
    for (Entry entry : more) {
      reserve(entry, entry.size());
    }
    entries.addAll(more);
  }

  /**
   * Accepts a part, and returns the work of copying it. That runs without the lock, which is safe
   * because a connection submits its next command only afterwards.
   */
  Runnable accept(Command.Part part) throws Refusal {
    checkShape(part);
    if (partial == null) {
      reserve(part.piece(), part.total());
      partial = new PartialResource(part.piece().id(), part.piece().witness(), (int) part.total());
    }
    PartialResource target = partial;

    return () -> target.copy(requireNonNull(part.piece().payload()));
  }

  /** Whether these entries, whose IDs differ, can come next. */
  public boolean canTake(List<Entry> more) {
    return partial == null
        && more.size() <= remaining()
        && more.stream().allMatch(entry -> entry.suits(action) && !ids.contains(entry.id()));
  }

  /** Refuses entries that cannot come next, and notes their IDs. */
  void checkShape(List<Entry> more) throws Refusal {
    requireValid(canTake(more));
    for (Entry entry : more) {
      requireValid(entry.id() == Entry.NEW || ids.add(entry.id()));
    }
  }

  void checkShape(Command.Part part) throws Refusal {
    if (partial == null) {
      requireValid(part.offset() == 0);
      checkShape(List.of(part.piece()));
    } else {
      requireValid(partial.continuesWith(part));
    }
  }

  private void reserve(Entry entry, long size) throws Refusal {
    if (size > settings.limit(Limit.RECORD_BYTES)) {
      throw Refusal.over(Limit.RECORD_BYTES);
    }
    payloadBytes += size;
    if (payloadBytes > settings.limit(Limit.UPLOAD_BYTES)) {
      throw Refusal.over(Limit.UPLOAD_BYTES);
    }
    tally.add(size);
    room.grow(Entry.footprint(entry.witness(), size));
  }

  private final class PartialResource {
    private final long id;
    private final byte[] witness;
    private final int total;
    private byte[] payload = {};
    private int filled;

    PartialResource(long id, byte[] witness, int total) {
      this.id = id;
      this.witness = witness;
      this.total = total;
    }

    boolean continuesWith(Command.Part part) {
      return part.piece().id() == id
          && part.total() == total
          && part.offset() == filled
          && Arrays.equals(part.piece().witness(), witness);
    }

    /** Grows in a few large steps, so that a tiny part cannot cost a huge allocation. */
    private int capacityFor(int length) {
      int capacity = total;
      while (capacity / GROWTH >= length) {
        capacity /= GROWTH;
      }
      return capacity;
    }

    void copy(byte[] piece) {
      if (piece.length > payload.length - filled) {
        payload = Arrays.copyOf(payload, capacityFor(filled + piece.length));
      }
      System.arraycopy(piece, 0, payload, filled, piece.length);
      filled += piece.length;
      if (filled == total) {
        entries.add(new Entry(id, witness, payload));
        partial = null;
      }
    }
  }
}
