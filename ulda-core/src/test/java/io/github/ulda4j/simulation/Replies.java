package io.github.ulda4j.simulation;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.storage.Resource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** Holds each reply to one connection against the history of the database. */
final class Replies {
  private final Connection connection;
  private final World world;
  private final Database database;

  Replies(Connection connection) {
    this.connection = connection;
    this.world = connection.server.world;
    this.database = connection.server.database;
  }

  /** Whether one packet can carry these versions. */
  static boolean fitPacket(List<Version> versions) {
    long bytes = 0;
    for (Version version : versions) {
      if (!version.isDeletion()) {
        if (version.payload().length > ProtocolLimits.MAX_ATTACHMENT) {
          return false;
        }
        bytes += version.witness().bytes().length + version.payload().length;
      }
    }
    return versions.size() <= ProtocolLimits.MAX_ENTRIES && bytes <= ProtocolLimits.MAX_BINARY;
  }

  void check(Op op) {
    ErrorCode code = op.reply instanceof Reply.Refused refused ? refused.code() : null;
    world.trace(op, "is answered", code == null ? "ok" : code);
    world.check(!op.unanswerable, Rule.UNKNOWN_OUTCOMES_ARE_FINAL, op);
    world.check(op.mustGet == null || op.mustGet == code, Rule.BAD_COMMANDS_ARE_REFUSED, op);
    if (!op.isLaterFragment() && database.owners.alwaysHid(op)) {
      world.note(Milestone.STRANGER_TURNED_AWAY);
      world.check(
          code != null && new Excuses(op).coverIfAbsent(code), Rule.A_STRANGER_LEARNS_NOTHING, op);
    }
    if (code != null) {
      world.coverage.count(code);
      world.check(op.written == null, Rule.REFUSALS_HAVE_NO_EFFECT, op);
      connection.transfers.refused(op);
      world.check(new Excuses(op).cover(code), Rule.REFUSALS_ARE_JUSTIFIED, op);
    } else if (op.isWrite()) {
      checkWrite(op);
    } else if (op.command instanceof Command.Read) {
      checkRead(op, ((Reply.Resources) op.reply).resources());
    } else if (op.command instanceof Command.ReadFragment) {
      checkFragment(op, (Reply.Fragment) op.reply);
    } else if (op.command instanceof Command.Begin) {
      connection.transfers.begun(((Reply.Begun) op.reply).token());
    } else if (op.command instanceof Command.CloseSession) {
      connection.view.end();
      connection.transfers.end();
    }
  }

  private void checkWrite(Op op) {
    world.check(op.written != null, Rule.ACKNOWLEDGED_WRITES_ARE_KEPT, op);
    connection.server.ledger.acknowledged(op);
    op.written.forEach(connection.view::wrote);
    if (op.isCreate()) {
      long[] ids = op.written.stream().mapToLong(Version::id).toArray();
      world.check(
          Arrays.equals(ids, ((Reply.Created) op.reply).ids()),
          Rule.ACKNOWLEDGED_WRITES_ARE_KEPT,
          op);
      world.note(Milestone.CREATE_ACKNOWLEDGED);
    } else {
      boolean deletes = op.items.stream().anyMatch(Item::deletes);
      world.note(deletes ? Milestone.DELETE_ACKNOWLEDGED : Milestone.UPDATE_ACKNOWLEDGED);
    }
    if (op.command instanceof Command.Commit) {
      boolean wide = op.items.size() > ProtocolLimits.MAX_ENTRIES;
      world.note(wide ? Milestone.WIDE_WRITE_ACKNOWLEDGED : Milestone.STAGED_WRITE_ACKNOWLEDGED);
    }
  }

  private void checkRead(Op op, List<Resource> resources) {
    world.check(resources.size() == op.ids.length, Rule.READS_ARE_CURRENT, op);
    List<Version> versions = new ArrayList<>();
    for (Resource resource : resources) {
      versions.add(read(op, versions.size(), version -> version.matches(resource)));
    }
    world.check(fitPacket(versions), Rule.BAD_COMMANDS_ARE_REFUSED, op);
    world.note(Milestone.READ_ANSWERED);
  }

  private void checkFragment(Op op, Reply.Fragment fragment) {
    if (op.isFirstFragment()) {
      if (fragment.total() > ProtocolLimits.MAX_FRAGMENT
          && !op.server().arrivals.takeLargePayloadLoaded(op.ids[0])) {
        world.note(Milestone.SNAPSHOT_SHARED);
      }
      byte[] witness = fragment.piece().witness();
      connection.transfers.pinned(read(op, 0, version -> version.hasWitness(witness)));
    } else {
      world.note(Milestone.LATER_FRAGMENT_ANSWERED);
    }
    connection.transfers.checkFragment(op, fragment);
  }

  private Version read(Op op, int index, Predicate<Version> wasReturned) {
    Version version =
        database.visibleTo(op, index).stream()
            .filter(wasReturned)
            .findFirst()
            .orElseThrow(() -> world.broken(Rule.READS_ARE_CURRENT, op, null));
    database.lifetimes.checkReturned(op, version.id());
    world.trace(op, "has read", version);
    connection.view.read(version);
    return version;
  }
}
