package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.internal.budget.Heap;
import io.github.ulda4j.internal.command.Command;
import io.github.ulda4j.internal.command.Refusal;
import io.github.ulda4j.internal.command.Wire;

/**
 * A large read past offset 0. It takes its record's turn only to stay behind the first fragment.
 */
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
  void takeTurn() throws Refusal {
    succeed(stages.pins.next(session, read));
  }
}
