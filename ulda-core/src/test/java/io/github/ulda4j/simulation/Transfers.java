package io.github.ulda4j.simulation;

import io.github.ulda4j.ErrorCode;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Reply;
import java.util.Arrays;

/** The model of one connection's upload and pinned snapshot. */
final class Transfers {
  private final World world;

  /** The token of the open upload, if there is one. */
  private String token;

  private Version pin;
  private long pinOffset;

  /** A refused first fragment dropped the pin if it had its turn, which the client cannot see. */
  private boolean pinMayBeDropped;

  Transfers(World world) {
    this.world = world;
  }

  boolean mayHoldUpload() {
    return token != null;
  }

  boolean mayHoldPin() {
    return pin != null;
  }

  void end() {
    token = null;
    pin = null;
  }

  /** Works out which answers are fair to a command that the server is ready for. */
  void arrived(Op op) {
    boolean mayExpire = world.scenario.mayLoseUploads();
    String presented = tokenOf(op.command);
    if (op.command instanceof Command.Begin && token != null) {
      op.excuses.add(ErrorCode.TOO_LARGE);
      op.mustGet = mayExpire ? null : ErrorCode.TOO_LARGE;
    } else if (presented != null && !presented.equals(token)) {
      op.invalid();
    } else if (presented != null) {
      if (mayExpire) {
        op.excuses.add(ErrorCode.INVALID_REQUEST);
      }
      if (op.command instanceof Command.Commit || op.command instanceof Command.Cancel) {
        token = null;
      }
    }
  }

  void begun(String token) {
    this.token = token;
  }

  void refused(Op op) {
    if (op.mustGet == ErrorCode.NOT_READY) {
      return;
    }
    if (op.isFirstFragment()) {
      pinMayBeDropped = true;
    } else if (op.command instanceof Command.ReadFragment read) {
      if (!isNext(read) || pinMayBeDropped || world.scenario.mayLosePins()) {
        op.excuses.add(ErrorCode.INVALID_REQUEST);
      }
    } else if (token != null && token.equals(tokenOf(op.command))) {
      token = null;
    }
  }

  void pinned(Version snapshot) {
    pinMayBeDropped = false;
    pin = snapshot;
    pinOffset = 0;
  }

  void checkFragment(Op op, Reply.Fragment fragment) {
    world.check(isNext((Command.ReadFragment) op.command), Rule.FRAGMENTS_SHARE_A_SNAPSHOT, op);
    byte[] whole = pin.payload();
    byte[] piece = fragment.piece().payload();
    int from = (int) pinOffset;
    int to = Math.min(whole.length, from + ProtocolLimits.MAX_FRAGMENT);
    world.check(
        pin.hasWitness(fragment.piece().witness())
            && fragment.total() == whole.length
            && fragment.offset() == from
            && Arrays.equals(whole, from, to, piece, 0, piece.length),
        Rule.FRAGMENTS_SHARE_A_SNAPSHOT,
        op);
    pinOffset = to;
    if (to == whole.length || op.connection.view.hasEnded()) {
      pin = null;
    }
  }

  private boolean isNext(Command.ReadFragment read) {
    return pin != null && pin.id() == read.id() && pinOffset == read.offset();
  }

  private static String tokenOf(Command command) {
    if (command instanceof Command.Append append) {
      return append.token();
    } else if (command instanceof Command.Part part) {
      return part.token();
    } else if (command instanceof Command.Commit commit) {
      return commit.token();
    } else if (command instanceof Command.Cancel cancel) {
      return cancel.token();
    }
    return command instanceof Command.Malformed malformed ? malformed.token() : null;
  }
}
