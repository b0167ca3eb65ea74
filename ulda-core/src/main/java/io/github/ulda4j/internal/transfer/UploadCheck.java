package io.github.ulda4j.internal.transfer;

import static java.util.Objects.requireNonNull;

import io.github.ulda4j.Access;
import io.github.ulda4j.Action;
import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Quota;
import io.github.ulda4j.RefusalReason;
import io.github.ulda4j.internal.pipeline.OwnerRules;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.storage.Metadata;
import io.github.ulda4j.storage.OwnerUsage;
import io.github.ulda4j.storage.StoredWitness;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Judges a step of an upload against the quotas, before any of it is staged. */
final class UploadCheck extends UploadStep {
  private final @Nullable Upload upload;
  private final Set<String> owners = new HashSet<>();

  private UploadCheck(
      Request request,
      Transfers transfers,
      Command.Transfer step,
      @Nullable Upload upload,
      List<Entry> entries) {
    super(request, transfers, step, entries.stream().mapToLong(Entry::id).toArray());
    this.upload = upload;
  }

  /** Returns null for a step that needs no judging, or that will be refused for its shape. */
  static @Nullable UploadCheck of(Request request, Transfers transfers, Command.Transfer step)
      throws Refusal {
    if (step instanceof Command.Begin begin && begin.action() == Action.CREATE) {
      return new UploadCheck(request, transfers, step, null, List.of());
    }
    String token = tokenOfNewResources(step);
    if (token == null) {
      return null;
    }
    Upload upload = transfers.uploads.find(request.session, token);
    List<Entry> entries = entriesOf(step);
    return upload.canTake(entries)
        ? new UploadCheck(request, transfers, step, upload, entries)
        : null;
  }

  private static @Nullable String tokenOfNewResources(Command.Transfer step) {
    if (step instanceof Command.Append append) {
      return append.token();
    }
    return step instanceof Command.Part part && part.offset() == 0 ? part.token() : null;
  }

  @Override
  protected void takeTurn() throws Refusal {
    if (upload == null || upload.action() == Action.CREATE) {
      String owner = requireNonNull(context.owners.creator(session));
      owners.add(owner);
      entries.forEach(entry -> count(owner, entry, 0));
      findUsage();
    } else {
      lookUp(this::countReplacements);
    }
  }

  private void countReplacements() throws Refusal {
    boolean byPolicy = context.owners.leavesStrangersToPolicy();
    for (int i = 0; i < ids.length; i++) {
      StoredWitness stored = found.get(i);
      if (byPolicy && (stored == null || OwnerRules.isStranger(session, stored.owner()))) {
        // Any answer now would tell what the policy may want to hide.
        continue;
      }
      if (stored == null) {
        throw notFound();
      }
      if (!context.owners.mayWrite(session, List.of(stored))) {
        throw Refusal.of(ErrorCode.INVALID_PROOF, RefusalReason.NOT_OWNER);
      }
      Metadata before = requireNonNull(stored.metadata());
      if (before.owner() != null) {
        owners.add(before.owner());
        count(before.owner(), entries.get(i), before.size());
      }
    }
    findUsage();
  }

  private void count(String owner, Entry entry, long replaced) {
    // The cap keeps the sum from overflowing; no upload can be that large.
    requireNonNull(upload).usageOf(owner).add(Math.min(size(entry), Integer.MAX_VALUE), replaced);
  }

  private long size(Entry entry) {
    return step instanceof Command.Part part ? part.total() : entry.size();
  }

  private void findUsage() throws Refusal {
    owners.removeIf(owner -> upload != null && !upload.usageOf(owner).grows());
    if (owners.isEmpty()) {
      stage();
      return;
    }
    findQuotas(
        () -> owners,
        quotas ->
            storage()
                .readUsage(
                    List.copyOf(owners),
                    usage -> resume(() -> judge(usage, quotas)),
                    failure -> storageFailed()));
  }

  private void judge(List<OwnerUsage> usages, Function<String, Quota> quotas) throws Refusal {
    for (OwnerUsage usage : usages) {
      if (!fits(usage, quotas.apply(usage.owner()))) {
        throw Refusal.of(ErrorCode.TOO_LARGE, RefusalReason.QUOTA);
      }
    }
    stage();
  }

  private boolean fits(OwnerUsage usage, Quota quota) {
    if (upload == null) {
      return ((Command.Begin) step).count() <= quota.records() - usage.records();
    }
    boolean mayFreeMore = upload.action() != Action.CREATE && upload.remaining() > ids.length;
    return upload.usageOf(usage.owner()).fits(usage, quota, mayFreeMore);
  }

  @Override
  protected void refuse(Refusal refusal) {
    if (!entries.isEmpty()) {
      request.auditAs(() -> access(this::describe));
    }
    super.refuse(refusal);
  }

  private Access.Entry describe(int index) {
    Entry entry = entries.get(index);
    return describe(index, entry.action(), entry.id(), size(entry));
  }
}
