package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.internal.budget.Heap;
import io.github.ulda4j.internal.command.Command;
import io.github.ulda4j.internal.command.Refusal;
import io.github.ulda4j.internal.command.Wire;
import io.github.ulda4j.internal.transfer.Pins;

/** A large read past offset 0. It queues only to stay behind the fragments before it. */
final class NextFragment extends Operation {
  private final Command.ReadFragment read;

  NextFragment(Request request, Command.ReadFragment read) {
    super(request, new long[] {read.id()});
    this.read = read;
  }

  @Override
  long inputBytes() {
    return 0;
  }

  @Override
  long replyBytes() {
    return Heap.footprint(Wire.MAX_FRAGMENT);
  }

  @Override
  long[] queueKeys() {
    return Pins.queueKeys(session, ids[0]);
  }

  @Override
  void takeTurn() throws Refusal {
    succeed(stages.pins.next(session, read));
  }
}
