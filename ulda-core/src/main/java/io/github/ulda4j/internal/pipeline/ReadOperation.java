package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.budget.Reservation;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.stages.publish.ChangeOrder;
import io.github.ulda4j.internal.stages.storage.StorageCalls;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StoredWitness;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads resources and subscribes to them. The first attempt reserves little, so that small reads
 * run side by side. If the resources do not fit, storage returns their sizes, and the second
 * attempt reserves exactly those.
 */
public abstract class ReadOperation extends Operation {
  private static final int GUESSED_PAYLOAD = 1024;

  private boolean sized;

  /** Whether storage is being read before it is known that the session may see the resources. */
  private boolean presumingOwn;

  protected ReadOperation(Request request, long[] ids) {
    super(request, ids);
    request.auditAs(this::access);
  }

  /**
   * Refuses resources that cannot be returned, given their payload sizes and their witnesses'
   * total.
   */
  protected abstract void checkSizes(long[] sizes, long witnessBytes) throws Refusal;

  /** Reads again, now that the heap needed is known. */
  protected abstract void refetch(long[] sizes, long bytes) throws Refusal;

  /** Whether a first read, before the sizes are known, is likely to bring the rows. */
  protected abstract boolean isUsuallySmall();

  /** Whether the rows are held in the right budget. If not, they are read again. */
  protected boolean keeps(long[] sizes) {
    return true;
  }

  /** Answers with rows that the session may see, once the claim has reached their versions. */
  protected abstract void deliver(
      List<Resource> resources, long[] versions, ChangeOrder.Claim claim);

  @Override
  protected final long inputBytes() {
    return 64L * ids.length;
  }

  @Override
  protected final long replyBytes() {
    return Math.min(ids.length, ProtocolLimits.MAX_BINARY / ProtocolLimits.MAX_FRAGMENT)
        * HeapCost.footprint(ProtocolLimits.MAX_ATTACHMENT);
  }

  @Override
  protected void takeTurn() throws Refusal {
    reserveSubscriptions(index -> true);
    presumingOwn =
        isUsuallySmall() && context.owners.hidesResources() && !context.owners.policyNeedsLookup();
    if (presumingOwn) {
      fetchGuessing();
    } else {
      judge();
    }
  }

  /** Asks whether the session may read, and then reads. */
  protected void judge() throws Refusal {
    if (context.owners.policyNeedsLookup() || context.owners.hidesResources()) {
      lookUp(() -> authorize(this::access, this::fetchFound));
    } else {
      authorize(this::access, this::fetchGuessing);
    }
  }

  private void fetchFound() throws Refusal {
    long[] sizes = new long[ids.length];
    int at = 0;
    for (StoredWitness stored : requireAllFound()) {
      Metadata metadata = stored.metadata();
      if (metadata == null) {
        fetchGuessing();
        return;
      }
      sizes[at++] = metadata.size();
    }
    sized = true;
    refetch(sizes, measure(sizes, 0));
  }

  private void fetchGuessing() {
    long rows = (long) HeapCost.ROW * ids.length;
    long guess = Math.min(rows + (long) GUESSED_PAYLOAD * ids.length, context.readMemory.limit());
    fetch(Math.max(rows, guess));
  }

  protected final void fetch(long bytes) {
    releaseOrder();
    reserveReadMemory(bytes, this::fetchInto);
  }

  protected final void fetchInto(Reservation reservation) {
    ChangeOrder.Claim claim = claimOrder(ids);
    storage()
        .read(
            ids,
            reservation,
            sized,
            result -> resume(() -> examine(result, claim)),
            this::readFailed);
  }

  /** That a resource cannot be read would tell a stranger that it exists. */
  private void readFailed(Throwable failure) {
    if (presumingOwn && StorageCalls.mayBeDueToOneResource(failure)) {
      resume(this::startOver);
    } else {
      storageFailed();
    }
  }

  private void startOver() throws Refusal {
    presumingOwn = false;
    releaseOrder();
    judge();
  }

  private void examine(ReadResult result, ChangeOrder.Claim claim) throws Refusal {
    if (presumingOwn && !findOwn(result)) {
      startOver();
      return;
    }
    sized = true;
    if (result instanceof ReadResult.Sizes overflow) {
      refetch(overflow.bytes(), measure(overflow.bytes(), 0));
      return;
    }
    List<Resource> resources = new ArrayList<>(ids.length);
    long[] sizes = new long[ids.length];
    long[] versions = new long[ids.length];
    long witnessBytes = 0;
    int at = 0;
    for (Resource row : ((ReadResult.Rows) result).resources()) {
      sizes[at] = row == null ? ReadResult.Sizes.ABSENT : row.payload().length;
      if (row != null && !confirmOwner(at, row.owner())) {
        return;
      }
      if (row != null) {
        resources.add(row);
        versions[at] = row.version();
        witnessBytes += row.witness().length;
      }
      at++;
    }
    long bytes = measure(sizes, witnessBytes);
    if (keeps(sizes)) {
      deliver(resources, versions, claim);
    } else {
      refetch(sizes, bytes);
    }
  }

  /**
   * Takes the session's own rows for what a lookup would have found. Any other result is dropped
   * unseen, so that the answer to a stranger never depends on it.
   */
  private boolean findOwn(ReadResult result) {
    presumingOwn = false;
    if (!(result instanceof ReadResult.Rows rows)) {
      return false;
    }
    List<@Nullable StoredWitness> own = new ArrayList<>(ids.length);
    for (Resource row : rows.resources()) {
      if (row == null || row.owner() == null || OwnerRules.isStranger(session, row.owner())) {
        return false;
      }
      Metadata metadata = new Metadata(row.owner(), row.payload().length);
      own.add(new StoredWitness(row.witness(), row.version(), metadata));
    }
    found = own;
    return true;
  }

  /**
   * Refuses a resource whose owner hides it. If another server has given it to that owner since it
   * was judged, this starts the read again and returns false.
   */
  protected final boolean confirmOwner(int index, @Nullable String owner) throws Refusal {
    StoredWitness judged = index < found.size() ? found.get(index) : null;
    if (judged != null && owner != null && !owner.equals(judged.owner())) {
      startOver();
      return false;
    }
    if (context.owners.hides(owner, session)) {
      throw Refusal.of(ErrorCode.NOT_FOUND, RefusalReason.NOT_OWNER);
    }
    return true;
  }

  /** Returns the heap that resources of these sizes need, if the read can succeed. */
  private long measure(long[] sizes, long witnessBytes) throws Refusal {
    checkSizes(sizes, witnessBytes);
    long bytes = 0;
    for (long size : sizes) {
      if (size == ReadResult.Sizes.ABSENT) {
        throw Refusal.of(ErrorCode.NOT_FOUND, RefusalReason.ABSENT);
      }
      bytes += HeapCost.row(size);
    }
    return bytes;
  }

  private Access access() {
    return access(i -> describe(i, Action.READ, ids[i], 0));
  }

  /** {@code ulda:read}: up to 64 resources in one reply. */
  public static final class Whole extends ReadOperation {
    public Whole(Request request, long[] ids) {
      super(request, ids);
    }

    @Override
    protected void checkSizes(long[] sizes, long witnessBytes) throws Refusal {
      long total = witnessBytes;
      for (long size : sizes) {
        total += Math.max(0, size);
        if (size > ProtocolLimits.MAX_ATTACHMENT || total > ProtocolLimits.MAX_BINARY) {
          throw Refusal.overProtocolLimit();
        }
      }
    }

    @Override
    protected boolean isUsuallySmall() {
      return true;
    }

    @Override
    protected void refetch(long[] sizes, long bytes) {
      fetch(bytes);
    }

    @Override
    protected void deliver(List<Resource> resources, long[] versions, ChangeOrder.Claim claim) {
      claim.found(versions, () -> resume(() -> answer(resources)));
    }

    private void answer(List<Resource> resources) {
      for (Resource resource : resources) {
        subscribe(resource.id(), resource.version(), resource.owner());
        context.known.learn(resource);
      }
      succeed(new Reply.Resources(resources));
    }
  }
}
