package io.github.ulda4j.simulation;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.Limit;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.protocol.Command;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;

/** Decides whether the server had cause to refuse a command. */
record Excuses(Op op) {
  /** How often a write must have lost a race before the server may give up on it. */
  private static final int ROUNDS = 4;

  boolean cover(ErrorCode code) {
    Owners owners = database().owners;
    return code == ErrorCode.NOT_FOUND && !isExcused(code)
        ? Arrays.stream(op.namedIds())
                .anyMatch(
                    id -> database().current(id) == null || database().lifetimes.mayBeGone(id))
            || (owners.hidesRecords() && owners.mayHaveMetStranger(op))
        : coverIfAbsent(code) || followsFromRecords(code);
  }

  /** Whether the command could have been refused like this had one of its records been absent. */
  boolean coverIfAbsent(ErrorCode code) {
    return isExcused(code)
        || switch (code) {
          case NOT_FOUND -> true;
          case TOO_LARGE -> meetsTightLimit() || mayBeUndeliverable();
          case NOT_READY ->
              op.namedIds().length > 0
                      && scenario().isShort(Timeout.READ_WAIT)
                      && scenario().isTight(Limit.READ_BYTES)
                  || op.isFirstFragment() && scenario().isTight(Limit.PINNED_BYTES);
          default -> false;
        };
  }

  private boolean isExcused(ErrorCode code) {
    return op.mustGet == code || op.excuses.contains(code);
  }

  private boolean followsFromRecords(ErrorCode code) {
    return switch (code) {
      case CONFLICT ->
          op.racesLost >= ROUNDS
              || (op.racesLost > 0 && database().owners.changedHands(op))
              || mayHaveMet((candidate, stored) -> !candidate.continues(stored));
      case INVALID_WITNESS ->
          mayHaveMet((candidate, stored) -> candidate.chain() < 0 || stored.chain() < 0);
      case TOO_LARGE -> mayHaveOutgrownPacket() || isJudgedByQuota();
      case INVALID_PROOF ->
          scenario().sharing == Sharing.READ
              && (op.isWrite() || op.isUploadStep())
              && database().owners.mayHaveMetStranger(op);
      default -> false;
    };
  }

  private boolean isJudgedByQuota() {
    return op.isUploadStep() && scenario().hasQuota();
  }

  private boolean mayHaveMet(BiPredicate<Witness, Witness> candidateAndStored) {
    for (int i = 0; i < op.ids.length && op.isWrite(); i++) {
      for (Version stored : database().visibleTo(op, i)) {
        if (candidateAndStored.test(op.items.get(i).witness(), stored.witness())) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean meetsTightLimit() {
    Scenario scenario = scenario();
    if ((isJudgedByQuota() || (op.isUploadStep() && scenario.hasDisk))
        && scenario.isTight(Limit.PENDING_COMMANDS, Limit.INGRESS_BYTES, Limit.QUEUE_SLOTS)) {
      return true;
    }
    if (op.isWrite() || op.ids.length > 0) {
      return scenario.isTight(
              Limit.PENDING_COMMANDS,
              Limit.INGRESS_BYTES,
              Limit.QUEUE_SLOTS,
              Limit.SUBSCRIPTIONS,
              Limit.CONNECTION_SUBSCRIPTIONS)
          || (!op.isCreate() && scenario.isTight(Limit.READ_BYTES))
          || (op.isFirstFragment() && scenario.isTight(Limit.PINNED_BYTES));
    }
    if (op.command instanceof Command.Begin) {
      return scenario.isTight(Limit.STAGING_BYTES, Limit.UPLOAD_ENTRIES, Limit.QUEUE_SLOTS);
    }
    return (op.command instanceof Command.Append || op.command instanceof Command.Part)
        && scenario.isTight(
            Limit.STAGING_BYTES, Limit.SPOOL_BYTES, Limit.RECORD_BYTES, Limit.UPLOAD_BYTES);
  }

  /** A staged write learns this as its records arrive, and an ordinary one at once. */
  private boolean mayBeUndeliverable() {
    return (op.command instanceof Command.Write
            || op.command instanceof Command.Append
            || op.command instanceof Command.Part)
        && scenario()
            .isTight(
                Limit.READ_BYTES,
                Limit.PINNED_BYTES,
                Limit.OUTBOUND_BYTES,
                Limit.CONNECTION_OUTBOUND_BYTES,
                Limit.FEED_BYTES);
  }

  private boolean mayHaveOutgrownPacket() {
    return op.command instanceof Command.Read
        && IntStream.range(0, op.ids.length)
            .mapToObj(i -> database().visibleTo(op, i))
            .flatMap(List::stream)
            .anyMatch(version -> !Replies.fitPacket(List.of(version)));
  }

  private Database database() {
    return op.server().database;
  }

  private Scenario scenario() {
    return op.server().world.scenario;
  }
}
