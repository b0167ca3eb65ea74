package io.github.ulda4j.examples.notes.browser;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The page's cipher, called in the browser that runs it. */
class CipherIT extends BrowserFixture {
  @Test
  void aRecordOpensOnlyUnderItsOwnLabelAndWitnessAndInOrder() {
    Object outcomes =
        first.run(
            """
            const { Cipher, Untrusted } = await import('/js/cipher.js');
            const { firstLink, nextLink } = await import('/js/witness.js');
            const cipher = await Cipher.of(new Uint8Array(32));
            const seal = (link) => cipher.seal('a', link, new Uint8Array(1));
            const links = [firstLink()];
            while (links.length < 7) links.push(nextLink(links.at(-1)));
            const v = await Promise.all(links.map(seal));
            const cases = {
              next: ['a', v[1], v[0].witness],
              'four on': ['a', v[4], v[0].witness],
              'six on': ['a', v[6], v[0].witness],
              again: ['a', v[1], v[1].witness],
              older: ['a', v[1], v[2].witness],
              fork: ['a', await seal(nextLink(links[0])), v[1].witness],
              'other chain': ['a', await seal(nextLink(firstLink())), v[0].witness],
              'other label': ['b', v[1]],
              'other witness': ['a', { ...v[1], witness: v[2].witness }],
            };
            const opened = [];
            for (const [name, record] of Object.entries(cases)) {
              await cipher.open(...record).then(
                () => opened.push(name),
                (error) => error instanceof Untrusted || opened.push(String(error)));
            }
            return opened;
            """);

    assertThat(outcomes).isEqualTo(List.of("next", "four on", "six on", "again"));
  }
}
