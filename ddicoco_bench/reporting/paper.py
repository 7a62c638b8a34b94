"""The only AUCs that the DDI-CoCo paper prints: its two tables of means after fine-tuning."""

GROUPS = {
    "contrast=high": "High contrast",
    "contrast=low": "Low contrast",
    "skin_tone=I-II": "Skin tone I-II",
    "skin_tone=V-VI": "Skin tone V-VI",
}
REPORTED = {
    "InceptionV3": dict(zip(GROUPS, (0.810, 0.809, 0.792, 0.828), strict=True)),
    "EfficientNetV2-S": dict(zip(GROUPS, (0.822, 0.819, 0.776, 0.862), strict=True)),
    "SwinV2-B": dict(zip(GROUPS, (0.852, 0.832, 0.814, 0.895), strict=True)),
}
# How timm's names of these architectures start, after any "tf_".
ARCHITECTURES = {
    "inception_v3": "InceptionV3",
    "efficientnetv2_s": "EfficientNetV2-S",
    "swinv2_base": "SwinV2-B",
}
