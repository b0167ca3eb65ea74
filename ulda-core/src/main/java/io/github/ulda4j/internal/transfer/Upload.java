package io.github.ulda4j.internal.transfer;

import static io.github.ulda4j.internal.protocol.Refusal.requireValid;
import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Action;
import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.budget.WriteLimits;
import io.github.ulda4j.internal.concurrency.PipelineLock;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.session.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A write that arrives in pieces. Its witnesses stay in the heap, and so do its payloads until they
 * outgrow a small transfer. Bytes are charged as they arrive, before they are kept.
 */
final class Upload implements OpenTransfer {
  /** What one step has yet to append to the upload's file. */
  record Spill(SpoolFile file, List<byte[]> pieces) {
    /** Blocks, and returns how many pieces there were. */
    int write() throws IOException {
      for (byte[] piece : pieces) {
        file.append(piece, 0, piece.length);
      }
      return pieces.size();
    }
  }

  /** The payload is null for a deletion. */
  private record Staged(long id, byte[] witness, int size, @Nullable StagedPayload payload) {}

  final String token;
  final PipelineLock.Alarm deadline;
  private final Uploads uploads;
  private final Session session;
  private final WriteLimits.Tally tally;
  private final Action action;
  private final long count;
  private final Reservation reservation;
  private final List<Staged> entries = new ArrayList<>();
  private final Set<Long> ids = new HashSet<>();
  private final Map<String, StagedUsage> usage = new HashMap<>();
  private @Nullable SpoolFile file;
  private List<byte[]> unwritten = new ArrayList<>();

  /** The sizes that its resources have announced, together. */
  private long payloadBytes;

  /** The heap that the upload would need without a file. */
  private long wholeBytes = HeapCost.MESSAGE;

  /** The part of {@link #wholeBytes} that is in the file instead. */
  private long savedBytes;

  /** The resource whose parts are arriving, how much of it has, and the heap that it paid for. */
  private @Nullable Staged partial;

  private int filled;
  private long paid;

  Upload(
      Uploads uploads,
      Session session,
      String token,
      PipelineLock.Alarm deadline,
      WriteLimits.Tally tally,
      Command.Begin begin,
      Reservation reservation) {
    this.uploads = uploads;
    this.session = session;
    this.token = token;
    this.deadline = deadline;
    this.tally = tally;
    this.action = begin.action();
    this.count = begin.count();
    this.reservation = reservation;
  }

  /** The staging bytes. After a commit they belong to its command. */
  Reservation reservation() {
    return reservation;
  }

  Action action() {
    return action;
  }

  /** How many resources are still to come, or to be finished. */
  long remaining() {
    return count - entries.size();
  }

  StagedUsage usageOf(String owner) {
    return usage.computeIfAbsent(owner, first -> new StagedUsage());
  }

  LongStream ids() {
    return entries.stream().mapToLong(Staged::id);
  }

  boolean hasFile() {
    return file != null;
  }

  /** The heap that {@link #load} will take. */
  long bytesToLoad() {
    return savedBytes;
  }

  /** The heap that it holds once it is loaded. */
  long bytesWhenLoaded() {
    return wholeBytes;
  }

  /** Refuses an upload that is incomplete, or that the server no longer has the memory to load. */
  void requireCommittable() throws Refusal {
    requireValid(
        partial == null
            && entries.size() == count
            && (action != Action.DELETE || entries.stream().anyMatch(e -> e.payload == null)));
    requireWithin(Limit.STAGING_BYTES, wholeBytes);
  }

  /** Returns the whole write. This blocks if the upload {@linkplain #hasFile has a file}. */
  Command.Write load() throws IOException {
    List<Entry> loaded = new ArrayList<>(entries.size());
    for (Staged entry : entries) {
      loaded.add(
          new Entry(entry.id, entry.witness, entry.payload == null ? null : entry.payload.load()));
    }
    return new Command.Write(action, loaded);
  }

  void closeFile() {
    if (file != null) {
      uploads.spool.close(file);
      file = null;
    }
  }

  void release() {
    closeFile();
    reservation.release();
  }

  /** Whether that step, if it is accepted now, will go to the file. */
  boolean spools(Command.Transfer step) {
    if (step instanceof Command.Part part) {
      return partial == null
          ? spools(part.total())
          : partial.payload instanceof StagedPayload.InFile;
    }
    return spools(((Command.Append) step).entries().stream().mapToLong(Entry::size).sum());
  }

  private boolean spools(long more) {
    return more > 0 && more <= Integer.MAX_VALUE && uploads.suitsSpool(payloadBytes + more);
  }

  void append(Command.Append append) throws Refusal {
    checkShape(append.entries());
    boolean toFile = spools(append);
    for (Entry entry : append.entries()) {
      announce(entry, entry.size());
      byte[] bytes = entry.payload();
      StagedPayload payload = null;
      if (bytes != null && toFile && bytes.length > 0) {
        payload = placeInFile(bytes.length);
        spill(bytes);
      } else if (bytes != null) {
        charge(HeapCost.footprint(bytes.length));
        payload = new StagedPayload.InHeap(bytes);
      }
      entries.add(new Staged(entry.id(), entry.witness(), entry.size(), payload));
    }
  }

  void accept(Command.Part part) throws Refusal {
    checkShape(part);
    Staged target = partial == null ? begin(part) : partial;
    byte[] piece = requireNonNull(part.piece().payload());
    int offset = filled;
    filled += piece.length;
    if (target.payload instanceof StagedPayload.InHeap array) {
      payFor(StagedPayload.InHeap.capacityFor(filled, target.size));
      // This needs no lock, because a connection submits its next command only afterwards.
      uploads.lock.afterUnlock(() -> array.copy(piece, offset, target.size));
    } else {
      spill(piece);
    }
    partial = filled == target.size ? null : target;
    if (partial == null) {
      entries.add(target);
    }
  }

  private Staged begin(Command.Part part) throws Refusal {
    boolean toFile = spools(part);
    announce(part.piece(), part.total());
    int total = (int) part.total();
    filled = 0;
    paid = 0;
    if (!toFile && uploads.spool.canHold(payloadBytes)) {
      // This payload stays in the heap because that is free now. So all of it is reserved at once,
      // before other uploads can fill the budget.
      payFor(total);
    }
    StagedPayload payload = toFile ? placeInFile(total) : new StagedPayload.InHeap(new byte[0]);
    return new Staged(part.piece().id(), part.piece().witness(), total, payload);
  }

  /** Returns what the last step left to be written, if anything. */
  @Nullable Spill takeSpill() {
    if (unwritten.isEmpty()) {
      return null;
    }
    Spill spill = new Spill(requireNonNull(file), unwritten);
    unwritten = new ArrayList<>();
    return spill;
  }

  /** Whether these entries, whose IDs differ, can come next. */
  boolean canTake(List<Entry> more) {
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
    requireValid(canTake(part));
    if (partial == null) {
      checkShape(List.of(part.piece()));
    }
  }

  private boolean canTake(Command.Part part) {
    return partial == null
        ? part.offset() == 0 && canTake(List.of(part.piece()))
        : part.piece().id() == partial.id
            && part.total() == partial.size
            && part.offset() == filled
            && Arrays.equals(part.piece().witness(), partial.witness);
  }

  /** Whether an append or a part has the shape to come next. */
  boolean expects(Command.Transfer step) {
    return step instanceof Command.Part part
        ? canTake(part)
        : canTake(((Command.Append) step).entries());
  }

  /** Refuses a resource that could never be committed, and charges for all but its payload. */
  private void announce(Entry entry, long size) throws Refusal {
    requireWithin(Limit.RECORD_BYTES, size);
    payloadBytes += size;
    requireWithin(Limit.UPLOAD_BYTES, payloadBytes);
    tally.add(size);
    wholeBytes += Entry.footprint(entry.witness(), size);
    requireWithin(Limit.STAGING_BYTES, wholeBytes);
    charge(Entry.footprint(entry.witness(), 0));
  }

  private void requireWithin(Limit limit, long bytes) throws Refusal {
    if (bytes > uploads.budgets.limit(limit)) {
      throw Refusal.over(limit);
    }
  }

  private void payFor(int capacity) throws Refusal {
    long more = HeapCost.footprint(capacity) - paid;
    if (more > 0) {
      charge(more);
      paid += more;
    }
  }

  private void charge(long bytes) throws Refusal {
    uploads.discardOthersFor(session, bytes);
    reservation.grow(bytes);
  }

  private StagedPayload placeInFile(int size) throws Refusal {
    if (file == null) {
      file = uploads.spool.newFile(session, 0);
    }
    savedBytes += HeapCost.footprint(size);
    return new StagedPayload.InFile(file, file.reservation.amount(), size);
  }

  private void spill(byte[] piece) throws Refusal {
    uploads.spool.grow(requireNonNull(file), session, piece.length);
    unwritten.add(piece);
  }

  @Override
  public Session session() {
    return session;
  }

  @Override
  public long held(Budget budget) {
    if (budget.equals(uploads.staging)) {
      return reservation.amount();
    }
    return file == null ? 0 : uploads.spool.held(file, budget);
  }

  @Override
  public String description() {
    return "an upload";
  }

  @Override
  public void discard() {
    uploads.discard(session);
  }
}
