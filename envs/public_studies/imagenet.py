"""The study of `birds`, on ImageNet's pictures."""

from dataclasses import replace

from tipbench.envs.public_studies import SourceFile, birds

STUDY = replace(
    birds.STUDY,
    files=[
        SourceFile(
            "Human-Study/data/ImageNet-Human-Study-Summary.csv",
            3_546_116,
            "7edb107e885ad8d733525f7b73b708c94f6bff7bec6761a6c126c45f05d417ad",
        )
    ],
    log_hash="3d493b09a81ed0c67539ec47e2fe204d1c89246abd8bd8df81219aa256fd0e8e",
)
