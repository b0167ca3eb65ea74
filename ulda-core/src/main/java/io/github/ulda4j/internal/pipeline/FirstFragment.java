package io.github.ulda4j.internal.pipeline;

import io.github.ulda4j.Timeout;
import io.github.ulda4j.internal.command.Refusal;
import io.github.ulda4j.internal.command.Reply;
import io.github.ulda4j.internal.command.Wire;
import io.github.ulda4j.internal.transfer.Pins;
import io.github.ulda4j.storage.Resource;
import java.util.List;

/**
 * A large read at offset 0. A record of more than one fragment is read into the budget for pins,
 * and stays there.
 */
final class FirstFragment extends ReadOperation {
  private boolean inPinMemory;

  FirstFragment(Request request, long id) {
    super(request, new long[] {id});
  }

  @Override
  long[] queueKeys() {
    return Pins.queueKeys(session, ids[0]);
  }

  @Override
  void takeTurn() throws Refusal {
    stages.pins.release(session);
    super.takeTurn();
  }

  @Override
  void checkSizes(long[] sizes, long witnessBytes) {
    // Any size can be sent in fragments; the budget for pins is the limit.
  }

  @Override
  void refetch(long[] sizes, long bytes) {
    inPinMemory = sizes[0] > Wire.MAX_FRAGMENT;
    if (inPinMemory) {
      // Counted from arrival, so that a line of these cannot hold the record's turn for long.
      long waited = stages.section.now() - request.arrivedAt;
      fetch(stages.pinMemory, bytes, stages.settings.nanos(Timeout.READ_WAIT) - waited);
    } else {
      fetch(bytes);
    }
  }

  @Override
  boolean keeps(long[] sizes) {
    return inPinMemory || sizes[0] <= Wire.MAX_FRAGMENT;
  }

  @Override
  Reply reply(List<Resource> resources) {
    return stages.pins.pin(session, resources.get(0), takeReadRoom());
  }
}
