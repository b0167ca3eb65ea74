package io.github.ulda4j.jetty.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Limit;
import io.github.ulda4j.internal.budget.Budget;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeaderClaimsTest {
  private final HeaderClaims claims =
      new HeaderClaims(new Budget(Limit.HEADER_BYTES, 1_000_000), warning -> {});
  private final List<String> closed = new ArrayList<>();

  @Test
  void anAddressLosesNoMoreOnceAnotherHoldsMost() throws UnknownHostException {
    for (int i = 0; i < 101; i++) {
      hold("192.0.2.1", 5000);
    }

    hold("192.0.2.2", 502_000);

    assertThat(closed).containsExactly("192.0.2.1", "192.0.2.2");
  }

  @Test
  void theAddressesOfOneIpv6NetworkAreOneClient() throws UnknownHostException {
    hold("192.0.2.1", 100_000);

    for (int i = 1; i <= 19; i++) {
      hold("2001:db8::" + i, 50_000);
    }

    assertThat(closed).isNotEmpty().doesNotContain("192.0.2.1");
  }

  private void hold(String address, long chargedBytes) throws UnknownHostException {
    claims.new Claim(InetAddress.getByName(address), () -> closed.add(address))
        .hold(4096 + chargedBytes);
  }
}
