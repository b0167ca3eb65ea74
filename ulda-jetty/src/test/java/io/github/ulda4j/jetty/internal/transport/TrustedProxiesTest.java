package io.github.ulda4j.jetty.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import org.eclipse.jetty.http.HttpFields;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrustedProxiesTest {
  private final TrustedProxies proxies =
      TrustedProxies.of(List.of("10.0.0.0/9", " 127.0.0.1 ", "fd00::/8"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          192.0.2.9  | 192.0.2.1                      |                                        | 192.0.2.9
          10.128.0.1 | 192.0.2.1                      |                                        | 10.128.0.1
          10.127.0.1 | 192.0.2.1                      |                                        | 192.0.2.1
          [fd12::1]  | 192.0.2.1:4711                 |                                        | 192.0.2.1
          127.0.0.1  | 192.0.2.7, 192.0.2.1, 10.0.0.2 |                                        | 192.0.2.1
          127.0.0.1  | 192.0.2.7 & 192.0.2.1          |                                        | 192.0.2.1
          127.0.0.1  | "open, 192.0.2.1               |                                        | 192.0.2.1
          127.0.0.1  | 10.0.0.3, 10.0.0.2             |                                        | 10.0.0.3
          127.0.0.1  | 2001:db8::1                    |                                        | 2001:db8::1
          127.0.0.1  | ::ffff:192.0.2.1               |                                        | 192.0.2.1
          127.0.0.1  |                                | for=192.0.2.7, proto=http;For=192.0.2.1 | 192.0.2.1
          127.0.0.1  |                                | for="[2001:db8::1]:4711";by=10.0.0.2   | 2001:db8::1
          127.0.0.1  | 192.0.2.1                      | for=192.0.2.1                          | 192.0.2.1
          127.0.0.1  | 192.0.2.1                      | for=192.0.2.7                          | 127.0.0.1
          127.0.0.1  | unknown                        | for=192.0.2.1                          | 127.0.0.1
          127.0.0.1  |                                | for=192.0.2.7, for=_hidden             |
          127.0.0.1  | localhost                      |                                        |
          127.0.0.1  | 192.0.2.256                    |                                        |
          127.0.0.1  |                                |                                        |
          """)
  void theClientIsTheLastAddressThatIsNotTrusted(
      String peer, String forwardedFor, String forwarded, String client) throws Exception {
    HttpFields.Mutable headers = HttpFields.build();
    for (String line : forwardedFor == null ? new String[0] : forwardedFor.split("&", -1)) {
      headers.add("X-Forwarded-For", line);
    }
    if (forwarded != null) {
      headers.add("Forwarded", forwarded);
    }
    assertThat(proxies.clientOf(InetSocketAddress.createUnresolved(peer, 80), headers))
        .isEqualTo(client == null ? null : InetAddress.getByName(client));
  }

  @Test
  void aPeerOnAUnixSocketHasNoAddress() {
    assertThat(proxies.clientOf(UnixDomainSocketAddress.of("ulda"), HttpFields.EMPTY)).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "*", "localhost", "10.0.0", "10.0.0.0/33", "::/129", "10.0.0.1:80"})
  void anythingButAnAddressOrANetworkIsRejected(String proxy) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TrustedProxies.of(List.of(proxy)))
        .withMessageEndingWith("but is: " + proxy);
  }
}
