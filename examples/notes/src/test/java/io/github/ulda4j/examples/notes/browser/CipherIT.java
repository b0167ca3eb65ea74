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
            const { seal, unseal, useKey } = await import('/js/cipher.js');
            // Firefox gives a test's script its own copy of each module.
            useKey(crypto.getRandomValues(new Uint8Array(32)));
            const { firstLink, nextLink } = await import('/js/witness.js');
            const sealAt = (link) => seal({ label: 'a' }, link, new Uint8Array(1));
            const links = [firstLink()];
            while (links.length < 7) links.push(nextLink(links.at(-1)));
            const v = await Promise.all(links.map(sealAt));
            const cases = {
              next: ['a', v[1], v[0].witness],
              'four on': ['a', v[4], v[0].witness],
              'six on': ['a', v[6], v[0].witness],
              again: ['a', v[1], v[1].witness],
              older: ['a', v[1], v[2].witness],
              fork: ['a', await sealAt(nextLink(links[0])), v[1].witness],
              'other chain': ['a', await sealAt(nextLink(firstLink())), v[0].witness],
              'other label': ['b', v[1]],
              'other witness': ['a', { ...v[1], witness: v[2].witness }],
            };
            const opened = [];
            for (const [name, [label, stored, witness]] of Object.entries(cases)) {
              await unseal({ label, witness }, stored).then(
                () => opened.push(name),
                (error) => /not follow|cannot be decrypted/.test(error) || opened.push(String(error)));
            }
            return opened;
            """);

    assertThat(outcomes).isEqualTo(List.of("next", "four on", "six on", "again"));
  }
}
