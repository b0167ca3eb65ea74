package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.protocol.ProtocolLimits;
import io.github.ulda4j.internal.protocol.Refusal;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.stages.transfer.Pins;
import io.github.ulda4j.storage.Resource;
import java.util.List;

/**
 * A large read at offset 0. A resource of more than one fragment is read into the budget for pins,
 * and stays there.
 */
final class FirstFragment extends ReadOperation {
  private final Pins pins;
  private boolean inPinMemory;

  FirstFragment(Request request, Pins pins, long id) {
    super(request, new long[] {id});
    this.pins = pins;
  }

  @Override
  long[] queueKeys() {
    return Pins.queueKeys(session, ids[0]);
  }

  @Override
  void takeTurn() throws Refusal {
    pins.release(session);
    super.takeTurn();
  }

  @Override
  void checkSizes(long[] sizes, long witnessBytes) {
    // Any size can be sent in fragments; the budget for pins is the limit.
  }

  @Override
  void refetch(long[] sizes, long bytes) {
    inPinMemory = sizes[0] > ProtocolLimits.MAX_FRAGMENT;
    if (inPinMemory) {
      // Counted from arrival, so that a line of these cannot hold the resource's turn for long.
      long waited = context.lock.now() - request.arrivedAt;
      fetch(context.pinMemory, bytes, context.settings.nanos(Timeout.READ_WAIT) - waited);
    } else {
      fetch(bytes);
    }
  }

  @Override
  boolean keeps(long[] sizes) {
    return inPinMemory || sizes[0] <= ProtocolLimits.MAX_FRAGMENT;
  }

  @Override
  Reply reply(List<Resource> resources) {
    return pins.pin(session, resources.get(0), takeReadRoom());
  }
}
