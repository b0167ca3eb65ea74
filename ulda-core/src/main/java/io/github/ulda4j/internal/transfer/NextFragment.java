package io.github.ulda4j.internal.transfer;

import io.github.ulda4j.Access;
import io.github.ulda4j.internal.heap.HeapCost;
import io.github.ulda4j.internal.pipeline.Operation;
import io.github.ulda4j.internal.pipeline.Request;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.stages.queue.LargeReads;
import java.util.List;

/**
 * A large read past offset 0. It queues only to stay behind the fragments before it. The policy is
 * asked again, since such a read can last for hours.
 */
final class NextFragment extends Operation {
  private final Pins pins;
  private final Command.ReadFragment read;

  NextFragment(Request request, Pins pins, Command.ReadFragment read) {
    super(request, new long[] {read.id()});
    this.pins = pins;
    this.read = read;
  }

  @Override
  protected long inputBytes() {
    return 0;
  }

  @Override
  protected long replyBytes() {
    return HeapCost.footprint(ProtocolLimits.MAX_FRAGMENT);
  }

  @Override
  protected long[] queueKeys() {
    return LargeReads.queueKeys(session);
  }

  @Override
  protected void takeTurn() throws Refusal {
    List<Access.Entry> pinned = List.of(pins.subjectOf(session, read));
    authorize(() -> session.access(pinned, true), this::readFragment);
  }

  private void readFragment() throws Refusal {
    pins.next(
        session,
        read,
        fragment -> resume(() -> succeed(fragment)),
        refusal -> resume(() -> refuse(refusal)));
  }
}
